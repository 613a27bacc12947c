// What compactions took from a history that may be asked for again.

import { defined } from '../../base/defined.js';
import type { Passage } from '../../model/item.js';
import type { Forgotten, PartDigest } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import { hashesIn, sketchOfHashes } from '../text/identifier-loss.js';
import { identifiersMissingFrom } from '../text/identifiers.js';
import { withRoutineMarked } from '../text/result-sketch.js';

/** Of one history, only the newest are kept. The sketches' length is in code units. */
const [MAX_RESULTS, MAX_SKETCHES_LENGTH, MAX_IDENTIFIERS, MAX_CALLS] = [256, 16_384, 64, 64];

export interface Forgetting {
  readonly forgotten: readonly Forgotten[];
  readonly taken: Pick<CompactionRecord, 'identifiersRemoved' | 'identifiersLost' | 'mediaRemoved'>;
  /** The sketch for its summary: the user's identifiers that outlived their messages, which the next may yet lose. */
  readonly carried: string;
  /** The hashes of the identifiers that are lost. */
  readonly missing: ReadonlySet<number> | undefined;
}

export const resultSketchesOf = (parts: readonly PartDigest[]): string[] =>
  parts.filter(({ kind, sketch }) => kind === 'result' && sketch !== '').map(({ sketch }) => sketch);

function identifiersOf(parts: readonly PartDigest[], ...kinds: PartDigest['kind'][]): number[] {
  return hashesIn(parts.map(({ kind, sketch }) => (sketch && kinds.includes(kind) ? sketch : '')).join(''));
}

/** One compaction has taken the parts `lost`, and left `kept`. `context` is all that the model is now sent. */
export function forget(
  known: readonly Forgotten[],
  compaction: string,
  { lost, kept }: Readonly<Record<'lost' | 'kept', readonly PartDigest[]>>,
  context: readonly Passage[],
): Forgetting {
  const removed = new Set(identifiersOf(lost, 'user', 'summary', 'call'));
  const sought = new Set(removed);
  if (sought.size > 0) for (const hash of identifiersOf(kept, 'user', 'call')) sought.delete(hash);
  const missing = sought.size > 0 ? identifiersMissingFrom(context, sought) : sought;
  const taken = defined({
    identifiersRemoved: removed.size || undefined,
    identifiersLost: removed.size > 0 ? missing?.size : undefined,
    mediaRemoved: lost.filter(({ holdsMedia }) => holdsMedia).length || undefined,
  });

  const results = resultSketchesOf(lost).slice(-MAX_RESULTS);
  const sketches = results.length > 0 ? withRoutineMarked(results, [...results, ...resultSketchesOf(kept)], known) : [];
  const given = [...new Set(identifiersOf(lost, 'user', 'summary'))].filter((hash) => sought.has(hash));
  const identifiers = given.filter((hash) => missing?.has(hash));
  const carried = sketchOfHashes(given.filter((hash) => missing?.has(hash) === false).slice(-MAX_IDENTIFIERS));
  const calls = lost.flatMap(({ kind, callId }) => (kind === 'call' ? callId : []));
  if (sketches.length + identifiers.length + calls.length === 0) return { forgotten: known, taken, carried, missing };
  // Copies, since a slice would keep the sketches of its whole manifest alive.
  const own = { compaction, sketches: structuredClone(sketches), identifiers, calls };
  return { forgotten: newestOf([...known, own]), taken, carried, missing };
}

/** What was lost twice counts for the later compaction. */
function newestOf(all: readonly Forgotten[]): Forgotten[] {
  const sketches = new Set<string>();
  let length = 0;
  const keepsSketch = (sketch: string): boolean => {
    if (sketches.has(sketch) || sketches.size >= MAX_RESULTS || length >= MAX_SKETCHES_LENGTH) return false;
    length += sketch.length;
    return Boolean(sketches.add(sketch));
  };
  const keeperOf =
    (max: number, kept = new Set<number>()) =>
    (hash: number): boolean =>
      !kept.has(hash) && kept.size < max && Boolean(kept.add(hash));
  const [keepsIdentifier, keepsCall] = [keeperOf(MAX_IDENTIFIERS), keeperOf(MAX_CALLS)];
  return all
    .toReversed()
    .map((each) => ({
      compaction: each.compaction,
      sketches: each.sketches.toReversed().filter(keepsSketch).reverse(),
      identifiers: each.identifiers.filter(keepsIdentifier),
      calls: each.calls.toReversed().filter(keepsCall).reverse(),
    }))
    .filter((each) => each.sketches.length + each.identifiers.length + each.calls.length > 0)
    .reverse();
}
