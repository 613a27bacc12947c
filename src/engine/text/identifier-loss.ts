// Which of the identifiers that the user gave, or the agent passed to a tool, a compaction took for good.

import { identifierHash, identifiersIn } from './identifiers.js';

/** The rest of a longer text is a payload, such as a pasted log or a file to write. */
const MAX_SCAN = 4096;

export function identifiersGivenIn(text: string): string[] {
  // A word that is cut in two would be another identifier.
  return identifiersIn(text.length <= MAX_SCAN ? text : text.slice(0, text.lastIndexOf(' ', MAX_SCAN) + 1));
}

/** In two code units each. */
export function sketchOfHashes(hashes: readonly number[]): string {
  const units: number[] = [];
  for (const hash of hashes) units.push(hash >>> 16, hash & 0xffff);
  return String.fromCharCode(...units);
}

export const sketchIdentifiers = (text: string): string => sketchOfHashes(identifiersGivenIn(text).map(identifierHash));

export function hashesIn(sketch: string): number[] {
  const hashes: number[] = [];
  for (let at = 0; at < sketch.length; at += 2) hashes.push((sketch.charCodeAt(at) << 16) | sketch.charCodeAt(at + 1));
  return hashes;
}
