/** A text that is longer than `length` is cut to that, with an ellipsis on each side that goes on. */
export function excerpt(text: string, length: number, from = 0): string {
  if (text.length <= length) return text;
  const start = Math.max(0, from);
  const end = start + length;
  return `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`;
}
