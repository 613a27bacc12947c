// Which of the identifiers that the user gave, or the agent passed to a tool, a compaction took for good.

import { type Item, isOpaque } from '../../model/item.js';
import { heldIdentifiers, identifierHash, identifiersIn } from './identifiers.js';

/** The rest of a longer text is a payload, such as a pasted log or a file to write. */
const MAX_SCAN = 4096;

export function identifiersGivenIn(text: string): string[] {
  // A word that is cut in two would be another identifier.
  return identifiersIn(text.length <= MAX_SCAN ? text : text.slice(0, text.lastIndexOf(' ', MAX_SCAN) + 1));
}

/** In two code units each. */
export const sketchOfHashes = (hashes: readonly number[]): string =>
  hashes.length === 0 ? '' : String.fromCharCode(...hashes.flatMap((hash) => [hash >>> 16, hash & 0xffff]));

export const sketchIdentifiers = (text: string): string => sketchOfHashes(identifiersGivenIn(text).map(identifierHash));

export const hashesIn = (sketch: string): number[] =>
  Array.from(
    { length: sketch.length / 2 },
    (_, at) => (sketch.charCodeAt(2 * at) << 16) | sketch.charCodeAt(2 * at + 1),
  );

/** Those of `hashes` that a context holds nowhere; unknown if it cannot all be read. */
export function identifiersMissingFrom(context: readonly Item[], hashes: ReadonlySet<number>): Set<number> | undefined {
  if (isOpaque(context)) return undefined;
  const held = heldIdentifiers(
    hashes,
    context.flatMap(({ parts }) => parts.map(({ text }) => text)),
  );
  return new Set([...hashes].filter((hash) => !held.has(hash)));
}
