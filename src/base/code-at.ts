/**
 * `text.charCodeAt(at)`, for loops over a text. V8 has a hidden class for each way of storing a string, and where more than
 * four meet, it looks the method up again for every character. So it does `length`, which such a loop reads only once.
 * `at` must be within the text: one read past the end slows down every caller.
 */
export const codeAt = (text: string, at: number): number => String.prototype.charCodeAt.call(text, at);
