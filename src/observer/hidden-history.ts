// A window over a long list leaves out the same old entries on each request. They are counted once, and not read again.

import { LRUCache } from 'lru-cache';
import { locateList } from '../engine/locate/announced.js';
import { showsNewLoss } from '../engine/locate/match.js';
import type { Clues, Environment, HiddenItems } from '../engine/observation.js';
import { fingerprint, partsOf, tokensOf } from '../engine/parts.js';
import type { ManifestReader } from '../engine/store/store.js';
import { combine, hashOf } from '../engine/text/hash.js';
import { itemsOf } from '../formats/history.js';
import { type History, type Item, knownTypeOf } from '../model/item.js';
import type { Hash } from '../model/manifest.js';

/** Many windows keep the first few entries. */
const HEAD = 4;
/** Totals are kept at multiples of this, so that the next request finds them. */
const STEP = 16;
const MIN_HIDDEN = 128;
const NONE: HiddenItems = { types: {}, tokens: 0 };

const totals = new LRUCache<Hash, HiddenItems>({ max: 4096 });

/** Known by its history's root and both its ends. It only spares a recount: what is newly lost is always read. */
const keyOf = (root: string, history: History, end: number, { tokensSource }: Environment): Hash =>
  [...itemsOf(history, HEAD, HEAD + 2), ...itemsOf(history, end - 2, end)]
    .map(fingerprint)
    .reduce(combine, hashOf(`${root} ${end} ${tokensSource}`));

function totalsUpTo(root: string, history: History, end: number, environment: Environment): HiddenItems {
  const key = keyOf(root, history, end, environment);
  const known = totals.get(key);
  if (known) return known;
  const earlierKey = keyOf(root, history, end - STEP, environment);
  const earlier = totals.get(earlierKey);
  totals.delete(earlierKey);
  const types = { ...earlier?.types };
  let { tokens } = earlier ?? NONE;
  for (const item of itemsOf(history, earlier ? end - STEP : HEAD, end)) {
    if (item.role === 'instruction') continue;
    const type = knownTypeOf(item) ?? 'unknown';
    types[type] = (types[type] ?? 0) + 1;
    for (const part of item.parts) tokens += tokensOf(part, environment.countTokens);
  }
  totals.set(key, { types, tokens });
  return { types, tokens };
}

/** The context before a transient compaction, without a long stretch that neither it nor the last request kept. */
export function withoutHidden(
  history: History,
  after: readonly Item[],
  store: ManifestReader,
  clues: Omit<Clues, 'parts'>,
  environment: Environment,
): { before: readonly Item[]; hidden?: HiddenItems } {
  const end = Math.floor((history.length - after.length) / STEP - 0.5) * STEP;
  if (end < MIN_HIDDEN) return { before: itemsOf(history) };
  const before = [...itemsOf(history, 0, HEAD), ...itemsOf(history, end, history.length)];
  const held = new Set(before.map(fingerprint));
  const { match } = locateList(store, { ...clues, parts: partsOf(before) });
  const holdsLastRequest = match && showsNewLoss(match) && !match.fates.includes('removed');
  if (!holdsLastRequest || !after.every((item) => held.has(fingerprint(item)))) return { before: itemsOf(history) };
  return { before, hidden: totalsUpTo(match.manifest.root, history, end, environment) };
}
