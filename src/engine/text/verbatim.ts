import { holdsWords, isWordCharacter } from './words.js';

// Only from the first backslash of a run: trying from each would take quadratic time.
const JSON_ESCAPE = /(?<!\\)\\+(?:u([\da-f]{4})|([nrt])|(?=["/]))/gi;

/** Without letter case or JSON's escapes. */
function folded(text: string): string {
  const unescaped = text.replace(JSON_ESCAPE, (_, code?: string, space?: string) => {
    if (code) return String.fromCharCode(Number.parseInt(code, 16));
    return space ? ' ' : '';
  });
  return unescaped.normalize().toLowerCase();
}

/** Without any white space but a single one between two words. */
function tightened(lower: string): string {
  // A single space between ASCII words, by far the most common, is left as it is.
  return lower.replace(/\s\s+|[^\S ]|(?<![a-z\d]) | (?![a-z\d])/g, (space, at: number) =>
    isWordCharacter(lower[at - 1]) && isWordCharacter(lower[at + space.length]) ? ' ' : '',
  );
}

/** Tells whether one of `texts` has some words as they are, whatever their letter case and white space. */
export function verbatimIn(texts: readonly string[]): (passage: string) => boolean {
  const forms = texts.map(folded);
  const tightForms = new Map<string, string>();
  const tight = (text: string): string => {
    const form = tightForms.get(text) ?? tightened(text);
    tightForms.set(text, form);
    return form;
  };
  return (passage) => {
    const words = tightened(folded(passage));
    // Tightening is slow and never joins two words, so a text that lacks one of the passage's is spared it.
    const needed = words.match(/[a-z\d]+/g) ?? [];
    return forms.some((text) => needed.every((word) => text.includes(word)) && holdsWords(tight(text), words));
  };
}
