import { type Item, isEncrypted, wholeText } from '../../model/item.js';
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

const textsOf = (items: readonly Item[]): string[] => items.map((item) => folded(wholeText(item)));

/** What we cannot read may hold any pin. */
export const isOpaque = (items: readonly Item[]): boolean =>
  items.some((item) => item.parts.some((part) => isEncrypted(part) || part.kind === 'unreadable'));

export function pinsHeldIn(pins: readonly string[], items: readonly Item[]): string[] {
  const texts = pins.length > 0 ? textsOf(items) : [];
  const tightForms = new Map<string, string>();
  const tight = (text: string): string => {
    const form = tightForms.get(text) ?? tightened(text);
    tightForms.set(text, form);
    return form;
  };
  return pins.filter((pin) => {
    const words = tightened(folded(pin));
    // Tightening is slow and never joins two words, so a text that lacks one of the pin's is spared it.
    const needed = words.match(/[a-z\d]+/g) ?? [];
    return texts.some((text) => needed.every((word) => text.includes(word)) && holdsWords(tight(text), words));
  });
}

/** The pins that are in what was lost and nowhere in what is left. */
export function lostPins(pins: readonly string[], lost: readonly Item[], after: readonly Item[]): string[] {
  if (pins.length === 0 || isOpaque(after)) return [];
  const held = new Set(pinsHeldIn(pins, after));
  return pinsHeldIn(
    [...new Set(pins)].filter((pin) => !held.has(pin)),
    lost,
  );
}
