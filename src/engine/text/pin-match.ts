// Whether a context still says what a pin says. It compares words, so it cannot see a synonym or a dropped negation.

import { once } from '../../base/once.js';
import type { Pin } from '../../model/config.js';
import { type Item, type Part, wholeText } from '../../model/item.js';
import type { PinFate } from '../../model/manifest.js';
import { identifiersIn, unescaped } from './identifiers.js';
import { stemsOf } from './stems.js';
import { verbatimIn } from './verbatim.js';
import { holdsWords } from './words.js';

export interface PinJudgement {
  readonly fate: PinFate;
  /** Where it is reworded. This is content. */
  readonly passage?: string;
}

/** The share of a pin's stems that one passage must have. */
const MIN_OVERLAP = 0.6;
/** They must lie within this many stems for each of the pin's. */
const SPREAD = 3;
const MAX_PASSAGE_LENGTH = 500;
const SENTENCE_END = /[\n。！？]|[.!?](?=\s)/;

const sentencesOf = (text: string): string[] => text.split(SENTENCE_END).filter((sentence) => sentence.trim() !== '');
const lowered = (text: string): string => text.normalize().toLowerCase();

/** The most of `wanted` that any stretch of `width` stems has. */
function mostWithin(stems: readonly string[], wanted: ReadonlySet<string>, width: number): number {
  const lastSeen = new Map<string, number>();
  let most = 0;
  stems.forEach((stem, at) => {
    if (!wanted.has(stem)) return;
    lastSeen.delete(stem);
    lastSeen.set(stem, at);
    for (const [earlier, place] of lastSeen) {
      if (at - place < width) break;
      lastSeen.delete(earlier);
    }
    most = Math.max(most, lastSeen.size);
  });
  return most;
}

/** `overlap` is the share of the pin's stems that the passage must have. */
export function rewordingOf(pin: string, texts: readonly string[], overlap: number): string | undefined {
  const wanted = new Set(stemsOf(lowered(pin)));
  if (wanted.size === 0) return undefined;
  const needed = Math.ceil(wanted.size * overlap);
  const numbers = [...wanted].filter((stem) => /\d/.test(stem));
  const identifiers = [...identifiersIn(pin), ...pin.split(/\W+/).filter((word) => word.includes('_'))].map(lowered);
  const sentenceCount = sentencesOf(pin).length;
  // A stem, but for a last e, begins its word, so a text that lacks too many is spared being cut into words.
  const beginnings = [...wanted].map((stem) => (numbers.includes(stem) ? '' : stem.replace(/e$/, '')));
  const mayHold = (lower: string): boolean => beginnings.filter((start) => lower.includes(start)).length >= needed;

  for (const text of texts) {
    const plain = unescaped(text);
    if (!mayHold(lowered(plain))) continue;
    const sentences = sentencesOf(plain);
    for (let first = 0; first < sentences.length; first++) {
      const passage = sentences.slice(first, first + sentenceCount).join('. ');
      const lower = lowered(passage);
      if (!mayHold(lower) || !identifiers.every((identifier) => holdsWords(lower, identifier))) continue;
      const stems = stemsOf(lower);
      if (
        numbers.every((number) => stems.includes(number)) &&
        mostWithin(stems, wanted, SPREAD * wanted.size) >= needed
      )
        return passage.trim().slice(0, MAX_PASSAGE_LENGTH);
    }
  }
  return undefined;
}

export function judgePin(pin: Pin, texts: readonly string[], verbatim = () => verbatimIn(texts)): PinJudgement {
  if (typeof pin !== 'string') {
    // A copy, since `g` and `y` make the caller's own remember where it last matched.
    const pattern = new RegExp(pin.source, pin.flags.replace(/[gy]/g, ''));
    return { fate: texts.some((text) => pattern.test(text) || pattern.test(unescaped(text))) ? 'kept' : 'lost' };
  }
  if (verbatim()(pin)) return { fate: 'kept' };
  const passage = rewordingOf(pin, texts, MIN_OVERLAP);
  return passage === undefined ? { fate: 'lost' } : { fate: 'reworded', passage };
}

/** Tells how a context holds a pin. The context is read once, and only if a pin is asked for. */
export function pinFatesIn(context: () => readonly Item[]): (pin: Pin) => PinFate {
  const texts = once(() => context().map(wholeText));
  const verbatim = once(() => verbatimIn(texts()));
  return (pin) => judgePin(pin, texts(), verbatim).fate;
}

/** The same for items that may have given a pin. A tool's arguments often name its subject without saying it. */
export function pinsGivenIn(items: () => readonly Item[]): (pin: Pin) => PinFate {
  const isSaid = ({ kind }: Part): boolean => kind !== 'tool_call';
  const inAll = pinFatesIn(items);
  const inSaid = pinFatesIn(() => items().map((item) => ({ ...item, parts: item.parts.filter(isSaid) })));
  return (pin) => {
    const fate = inAll(pin);
    return fate === 'reworded' ? inSaid(pin) : fate;
  };
}
