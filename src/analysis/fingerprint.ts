import type { Item, Part } from '../model/item.js';
import type { Hash } from '../model/manifest.js';
import { hashOfPart } from './digest.js';
import { combine } from './hash.js';

// Text that we took for a summary is still the same text, and the id of a summary is not its content.
const kindOf = (part: Part): string => (part.kind === 'summary' ? 'text' : part.kind);
const callIdOf = (part: Part): string => (part.kind === 'summary' ? '' : (part.id ?? ''));

/** Of all of an item's content. Its own id is left out: providers renumber the items that they hand back. */
export function fingerprint(item: Item): Hash {
  let hash = item.role.charCodeAt(2);
  for (const part of item.parts)
    if (part.text || part.blob || kindOf(part) !== 'text') hash = combine(hash, hashOfPart(part, item));
  return hash;
}

export const samePart = (one: Part, other: Part): boolean =>
  kindOf(one) === kindOf(other) &&
  callIdOf(one) === callIdOf(other) &&
  one.toolName === other.toolName &&
  one.text === other.text &&
  one.blob === other.blob;

export const sameContent = (one: Item, other: Item): boolean =>
  one.role === other.role &&
  one.parts.length === other.parts.length &&
  one.parts.every((part, index) => samePart(part, other.parts[index] as Part));
