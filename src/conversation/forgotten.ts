// What compactions took from a history that may be asked for again.

import type { Taken } from '../analysis/accounting/make-record.js';
import { hashesIn, identifiersMissingFrom, sketchOfHashes } from '../analysis/harm/identifier-loss.js';
import { withRoutineMarked } from '../analysis/harm/result-sketch.js';
import { defined } from '../base/defined.js';
import type { Item } from '../model/item.js';
import type { Forgotten, PartDigest } from '../model/manifest.js';

/** Of one history, only the newest are kept. The sketches' length is in code units. */
const [MAX_RESULTS, MAX_SKETCHES_LENGTH, MAX_IDENTIFIERS] = [256, 16_384, 64];

export type SketchedPart = Pick<PartDigest, 'kind' | 'sketch' | 'holdsMedia'>;

export interface Forgetting {
  readonly forgotten: readonly Forgotten[];
  readonly taken: Taken;
  /** The sketch for its summary: the user's identifiers that outlived their messages, which the next may yet lose. */
  readonly carried: string;
  /** The hashes of the identifiers that are lost. */
  readonly missing: ReadonlySet<number> | undefined;
}

export const resultSketchesOf = (parts: readonly SketchedPart[]): string[] =>
  parts.filter(({ kind, sketch }) => kind === 'result' && sketch !== '').map(({ sketch }) => sketch);

const identifiersOf = (parts: readonly SketchedPart[], ...kinds: PartDigest['kind'][]): Set<number> =>
  new Set(parts.flatMap(({ kind, sketch }) => (kinds.includes(kind) ? hashesIn(sketch) : [])));

/** One compaction has taken the parts `lost`, and left `kept`. `context` is all that the model is now sent. */
export function forget(
  known: readonly Forgotten[],
  compaction: string,
  { lost, kept }: Readonly<Record<'lost' | 'kept', readonly SketchedPart[]>>,
  context: () => readonly Item[],
): Forgetting {
  const removed = identifiersOf(lost, 'user', 'summary', 'call');
  const stillGiven = removed.size > 0 ? identifiersOf(kept, 'user', 'call') : removed;
  const sought = new Set([...removed].filter((hash) => !stillGiven.has(hash)));
  const missing = sought.size > 0 ? identifiersMissingFrom(context(), sought) : sought;
  const taken = defined({
    identifiersRemoved: removed.size || undefined,
    identifiersLost: removed.size > 0 ? missing?.size : undefined,
    mediaRemoved: lost.filter(({ holdsMedia }) => holdsMedia).length || undefined,
  });

  const results = resultSketchesOf(lost).slice(-MAX_RESULTS);
  const sketches = results.length > 0 ? withRoutineMarked(results, [...results, ...resultSketchesOf(kept)], known) : [];
  const given = [...identifiersOf(lost, 'user', 'summary')].filter((hash) => sought.has(hash));
  const identifiers = given.filter((hash) => missing?.has(hash));
  const carried = sketchOfHashes(given.filter((hash) => missing?.has(hash) === false).slice(-MAX_IDENTIFIERS));
  if (sketches.length + identifiers.length === 0) return { forgotten: known, taken, carried, missing };
  // Copies, since a slice would keep the sketches of its whole manifest alive.
  const own = { compaction, sketches: structuredClone(sketches), identifiers };
  return { forgotten: newestOf([...known, own]), taken, carried, missing };
}

/** What was lost twice counts for the later compaction. */
function newestOf(all: readonly Forgotten[]): Forgotten[] {
  const [sketches, identifiers] = [new Set<string>(), new Set<number>()];
  let length = 0;
  const keepsSketch = (sketch: string): boolean => {
    if (sketches.has(sketch) || sketches.size >= MAX_RESULTS || length >= MAX_SKETCHES_LENGTH) return false;
    length += sketch.length;
    return Boolean(sketches.add(sketch));
  };
  const keepsIdentifier = (hash: number): boolean =>
    !identifiers.has(hash) && identifiers.size < MAX_IDENTIFIERS && Boolean(identifiers.add(hash));
  return all
    .toReversed()
    .map((each) => ({
      compaction: each.compaction,
      sketches: each.sketches.toReversed().filter(keepsSketch).reverse(),
      identifiers: each.identifiers.filter(keepsIdentifier),
    }))
    .filter((each) => each.sketches.length + each.identifiers.length > 0)
    .reverse();
}
