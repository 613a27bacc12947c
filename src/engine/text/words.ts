/** Letters and digits of the scripts that put spaces between words. */
const WORD_CHARACTER = /(?![\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}ー])[\p{L}\p{N}]/u;

export const isWordCharacter = (character: string | undefined): boolean => WORD_CHARACTER.test(character ?? '');

/** Whether `words`, which is in `text` at this place, is not just part of longer words: 500 is not in 5000. */
function isWholeAt(text: string, words: string, at: number): boolean {
  // In JSON, a line may begin right after the letter of its `\n`.
  if (isWordCharacter(words[0]) && isWordCharacter(text[at - 1]) && text[at - 2] !== '\\') return false;
  return !(isWordCharacter(words.at(-1)) && isWordCharacter(text[at + words.length]));
}

export function holdsWords(text: string, words: string): boolean {
  for (let at = text.indexOf(words); at !== -1 && words !== ''; at = text.indexOf(words, at + 1))
    if (isWholeAt(text, words, at)) return true;
  return false;
}
