// An app may have a model shorten each result in its place. There is no summary, but those calls are the cut's cost.

import type { SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { type Match, sentAt } from './match.js';
import type { Quote } from './quotes.js';
import { type Summarizers, summarizersOf } from './summarizers.js';
import type { QuotesAt } from './summary.js';

export function rewritersOf(
  store: ManifestReader,
  quotesAt: QuotesAt,
  { manifest: history, origins, fates }: Match,
  parts: readonly SeenPart[],
): Summarizers | undefined {
  const isRewrite = ({ isExact, writer }: Quote): boolean =>
    isExact && writer.root !== history.root && sentAt(writer) >= sentAt(history);
  const rewritesAt = (isPlace: (at: number) => boolean): Quote[] =>
    parts.flatMap(({ kind }, at) => (kind === 'result' && isPlace(at) && quotesAt(at).find(isRewrite)) || []);
  const ofOld = rewritesAt((at) => fates[origins[at] as number] === 'shortened');
  const [first] = ofOld;
  if (!first) return undefined;
  // The same sweep may shorten the newest results, before the model has had them.
  const ofNew = rewritesAt((at) => at >= origins.length).filter(
    ({ writer }) => writer.caller?.hash === first.writer.caller?.hash,
  );
  return summarizersOf(store, [...ofOld, ...ofNew], history.parts);
}
