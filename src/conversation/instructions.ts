// Whether two requests come from the same caller: a title, a guard or a sub-agent has instructions of its own.

import { hashOf, shortHash } from '../analysis/hash.js';
import type { Hash, InstructionsDigest } from '../model/manifest.js';

/** `alike` may be either: the same caller with other passages in its prompt, or another that shares a preamble. */
export type Likeness = 'same' | 'alike' | 'different';

export interface Instructions {
  readonly texts: readonly string[];
  readonly hash: Hash;
  readonly setup: Hash;
}

const EDGE = 240;
const PAIRS_AT_EACH_END = 16;

export const hashOfTexts = (texts: readonly string[], earlier: Hash = 0): Hash =>
  texts.reduce((all, text) => hashOf(text, all), earlier);

export const setupOf = (model = '', tools: readonly string[] = []): Hash => hashOf(`${model} ${tools.join()}`);

/** Digits are left out, since a date or a count changes nothing. */
function sketchOf({ texts }: Instructions): number[] {
  const pairsIn = (text: string): number[] =>
    (text.match(/\p{L}+/gu) ?? []).map((word, index, all) => shortHash(hashOf(`${all[index - 1]} ${word}`)));
  const head = pairsIn(texts[0]?.slice(0, EDGE) ?? '').slice(0, PAIRS_AT_EACH_END);
  const tail = pairsIn(texts.at(-1)?.slice(-EDGE) ?? '').slice(-PAIRS_AT_EACH_END);
  return [...new Set([...head, ...tail])];
}

export function likenessOf(old: InstructionsDigest | undefined, now: Instructions): Likeness {
  if (!old) return 'same';
  // With no instructions to go by, another model or other tools may be another caller.
  if (old.hash === now.hash) return now.hash !== 0 || old.setup === now.setup ? 'same' : 'alike';
  if (old.hash === 0 || now.hash === 0) return 'alike';
  const sketch = sketchOf(now);
  const shared = sketch.filter((pair) => old.sketch.includes(pair)).length;
  if (shared >= 0.8 * Math.max(sketch.length, old.sketch.length)) return 'same';
  if (shared < Math.max(2, 0.15 * Math.min(sketch.length, old.sketch.length))) return 'different';
  return old.isChanging && old.setup === now.setup ? 'same' : 'alike';
}

export function digestOfInstructions(now: Instructions, old?: InstructionsDigest): InstructionsDigest {
  const isChanging = old !== undefined && old.hash !== now.hash;
  const { hash, setup } = now;
  if (old && !isChanging) return old.setup === setup && !old.isChanging ? old : { ...old, setup, isChanging };
  const [count, length] = [now.texts.length, now.texts.reduce((sum, text) => sum + text.length, 0)];
  // Among instructions that keep changing, one may be a note for a single turn. Two may also have been joined.
  const hasLostOne = old !== undefined && count < old.count && length < old.length && (count === 0 || !old.isChanging);
  return { hash, setup, sketch: sketchOf(now), isChanging, count, length, hasLostOne };
}

const SUMMARY_WORDS =
  /summar|recap|condens|compact|compress|tl;?dr|r[eé]sum|zusammenfass|riassu|samenvat|резюм|кратк|要約|总结|總結|摘要|요약/i;
const SIDE_CALL_WORDS =
  /\btitle|classif|sentiment|follow.?up|\b(?:suggest|propose|generate)\b.{0,30}\b(?:questions|replies|prompts)|\b(?:last|previous|above) (?:answer|reply|response)|\b(?:conversation|chat|exchange|messages?|dialogue) above|\bthis (?:conversation|chat)/i;

const edgesOf = (text: string): string => (text.length > 1200 ? `${text.slice(0, 600)} ${text.slice(-600)}` : text);

export const asksForSummary = (text: string): boolean => SUMMARY_WORDS.test(edgesOf(text));

/** It asks about the conversation, where a turn goes on with it. That is only ever a reason to wait for more evidence. */
export const asksAboutConversation = (text: string): boolean =>
  asksForSummary(text) || SIDE_CALL_WORDS.test(edgesOf(text));
