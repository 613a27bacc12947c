// Whether two requests come from the same caller: tools or none, and much the same instructions.

import type { CallerDigest } from '../../model/manifest.js';
import type { Caller } from '../observation.js';
import { hashOf, shortHash } from '../text/hash.js';

/** `alike` may be either: the same caller with other passages in its prompt, or another that shares a preamble. */
export type Likeness = 'same' | 'alike' | 'different';

/** In characters. Passages and notes go into the middle of a prompt, so only its ends are compared. */
const EDGE = 240;
const PAIRS_AT_EACH_END = 16;
const [SHARE_IF_SAME, SHARE_IF_ALIKE] = [0.8, 0.15];

export const isSameSetup = (old: CallerDigest | undefined, { setup }: Pick<Caller, 'setup'>): boolean =>
  old?.setup.model === setup.model && old.setup.tools === setup.tools;

/** Digits are left out, since a date or a count changes nothing. */
function sketchOf(texts: readonly string[]): number[] {
  const pairsIn = (text: string): number[] =>
    (text.match(/\p{L}+/gu) ?? []).map((word, index, all) => shortHash(hashOf(`${all[index - 1]} ${word}`)));
  const head = pairsIn(texts[0]?.slice(0, EDGE) ?? '').slice(0, PAIRS_AT_EACH_END);
  const tail = pairsIn(texts.at(-1)?.slice(-EDGE) ?? '').slice(-PAIRS_AT_EACH_END);
  return [...new Set([...head, ...tail])];
}

const sharedWith = (old: CallerDigest, sketch: readonly number[]): number =>
  sketch.filter((pair) => old.sketch.includes(pair)).length;

/** Whether a caller has the earlier instructions, and more behind them in a message of its own. */
export function addsTo(old: CallerDigest, now: Caller): boolean {
  const texts = now.instructions();
  if (old.hash === 0 || texts.length <= old.count) return false;
  return sharedWith(old, sketchOf(texts.slice(0, old.count))) >= SHARE_IF_SAME * old.sketch.length;
}

function likenessOfInstructions(old: CallerDigest, now: Caller): Likeness {
  // With no instructions to go by, another model or other tools may be another caller.
  if (old.hash === now.hash) return now.hash !== 0 || isSameSetup(old, now) ? 'same' : 'alike';
  if (old.hash === 0 || now.hash === 0) return 'alike';
  const sketch = sketchOf(now.instructions());
  const shared = sharedWith(old, sketch);
  if (shared >= SHARE_IF_SAME * Math.max(sketch.length, old.sketch.length)) return 'same';
  if (shared < Math.max(2, SHARE_IF_ALIKE * Math.min(sketch.length, old.sketch.length))) return 'different';
  return (old.isChanging || old.varies) && isSameSetup(old, now) ? 'same' : 'alike';
}

export function likenessOf(old: CallerDigest | undefined, now: Caller): Likeness {
  if (!old) return 'same';
  const likeness = likenessOfInstructions(old, now);
  if (likeness !== 'same' || old.setup.tools === now.setup.tools) return likeness;
  // A sub-agent may have just a sentence more than the agent, but then has other tools too.
  const isRewritten = old.hash !== now.hash && !old.isChanging && !old.varies;
  return isRewritten || old.setup.tools === 0 || now.setup.tools === 0 ? 'alike' : 'same';
}

/** `isCompacted`: a change may be a new summary in them. */
export function digestOfCaller(now: Caller, old: CallerDigest | undefined, isCompacted: boolean): CallerDigest {
  const { hash, setup } = now;
  const isChanging = old !== undefined && old.hash !== hash;
  if (old && !isChanging) return isSameSetup(old, now) && !old.isChanging ? old : { ...old, setup, isChanging };
  const texts = now.instructions();
  const [count, length] = [texts.length, texts.reduce((sum, text) => sum + text.length, 0)];
  // Among instructions that keep changing, one may be a note for a single turn. Two may also have been joined.
  const hasLostOne = old !== undefined && count < old.count && length < old.length && (count === 0 || !old.isChanging);
  const sketch = sketchOf(texts);
  const varies = old?.varies || (old && !isCompacted && sketch.join() !== old.sketch.join()) || undefined;
  return { hash, setup, sketch, isChanging, varies, count, length, hasLostOne };
}
