// Which history a compactor was consulted on.

import type { Manifest } from '../../model/manifest.js';
import type { Clues } from '../observation.js';
import type { ManifestReader } from '../store/store.js';
import { phrasesIn } from '../text/phrases.js';
import { findByIds, findMatch, historiesEndingIn } from './history.js';
import { type Match, matchOf } from './match.js';

/** Of a list whose shape is unknown, this many of the last entries are searched for the words of a history. */
const TAIL_LENGTH = 4;

export interface Located {
  readonly manifest: Manifest | undefined;
  /** Where the items that it was shown could be compared with that. */
  readonly match?: Match | undefined;
  /** No request or compaction can have come between. */
  readonly isNext: boolean;
}

export const isReadable = ({ parts = [] }: Clues): boolean => parts.some(({ kind }) => kind !== 'other');

/** Items of a shape that we cannot read still hold the words that went over the wire. */
export const wordsOfUnreadable = (clues: Clues): string =>
  isReadable(clues)
    ? ''
    : (clues.parts ?? [])
        .slice(-TAIL_LENGTH)
        .map(({ part }) => part.text)
        .join('\n');

/** `known` is the history of the model call in whose reply it was made. */
export function locateList(store: ManifestReader, clues: Clues, known?: Manifest): Located {
  const { parts = [], bound, origin } = clues;
  if (known) return { manifest: known, match: isReadable(clues) ? matchOf(known, parts) : undefined, isNext: true };
  if (isReadable(clues)) {
    // Without an id, the same list again may be another user's.
    const match = findMatch(store, clues, ({ manifest, undoesLast }) =>
      undoesLast && !manifest.owner && manifest.id !== bound ? undefined : 0,
    );
    return { manifest: match?.manifest, match, isNext: match?.isNext ?? false };
  }
  const [byWords] = historiesEndingIn(store, phrasesIn(wordsOfUnreadable(clues)).phrases);
  const found = findByIds(store, clues);
  const manifest = found?.manifest ?? (origin.conversation && byWords?.owner ? undefined : byWords);
  return { manifest, isNext: found?.isNext ?? false };
}
