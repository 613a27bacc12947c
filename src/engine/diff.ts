// What became of each part between two contexts, whoever saw them. Parts are paired by the strongest evidence first, and
// each pair then vouches for its neighbours, as in Heckel's "A technique for isolating differences between files".

import { once } from '../base/once.js';
import { isFields } from '../base/values.js';
import {
  type Comparable,
  hashOfText,
  identityOf,
  isModelPart,
  isQuestion,
  isReference,
  isText,
  type SeenPart,
} from './parts.js';
import { marksWithin } from './text/phrases.js';

/** `passing` is never given here: see `step/losses.ts`. */
export type Fate = 'kept' | 'shortened' | 'removed' | 'passing';

export interface Diff {
  /** For each part of before. */
  readonly fates: readonly Fate[];
  /** For each part of after, its index in before; -1 if it is new. */
  readonly origins: readonly number[];
}

/** Before has its content only where it was announced. */
type Old = Comparable & Partial<Pick<SeenPart, 'item' | 'part'>>;

/** `undefined` leaves a part out. */
type KeyOf = (part: Old) => unknown;

const NONE = -1;
/** In characters. */
const MAX_FRAME_LENGTH = 400;

/** The share of a part's marks that a text has; 0 if it has no marks. */
export function shareHeld({ marks }: Comparable, text: string): number {
  if (marks.length === 0) return 0;
  const within = marksWithin(text);
  return marks.filter((mark) => within.includes(mark)).length / marks.length;
}

/** Whether a reply is now a user's text, whole and under a heading. */
export const isRetold = (old: Comparable, now: SeenPart): boolean =>
  old.kind === 'reply' &&
  now.kind === 'user' &&
  now.length >= old.length &&
  now.length <= old.length + MAX_FRAME_LENGTH &&
  shareHeld(old, now.part.text) === 1;

/** Whether a summary has only gained or lost a note beside it. */
const isReframed = (old: Comparable, now: SeenPart): boolean =>
  old.kind === 'summary' &&
  now.kind === 'user' &&
  Math.abs(now.length - old.length) <= Math.min(MAX_FRAME_LENGTH, old.length / 2) &&
  shareHeld(old, now.part.text) === 1;

class Pairing {
  readonly origins: number[];
  /** For each part of before, its index in after. */
  readonly partners: number[];
  readonly #before: readonly Old[];
  readonly #after: readonly SeenPart[];
  readonly #summaryAt: number | undefined;
  #left: number;

  constructor(before: readonly Old[], after: readonly SeenPart[], summaryAt: number | undefined) {
    this.origins = after.map(() => NONE);
    this.partners = before.map(() => NONE);
    this.#before = before;
    this.#after = after;
    this.#summaryAt = summaryAt;
    this.#left = Math.min(before.length, after.length);
  }

  isFree(old: number, now: number): boolean {
    return this.partners[old] === NONE && this.origins[now] === NONE && now !== this.#summaryAt;
  }

  /** Among equals the later ones are paired, since compactors keep the tail. */
  byKey(keyOf: KeyOf, fits: (old: Old, now: SeenPart) => boolean, isUniqueOnly = false): void {
    if (this.#left === 0) return;
    const groups = new Map<unknown, { old: number[]; now: number[] }>();
    this.#after.forEach((part, now) => {
      const key = this.origins[now] === NONE && now !== this.#summaryAt ? keyOf(part) : undefined;
      if (key === undefined) return;
      if (!groups.has(key)) groups.set(key, { old: [], now: [] });
      groups.get(key)?.now.push(now);
    });
    this.#before.forEach((part, old) => {
      if (this.partners[old] === NONE) groups.get(keyOf(part))?.old.push(old);
    });
    for (const { old, now } of groups.values()) {
      if (isUniqueOnly && (old.length > 1 || now.length > 1)) continue;
      while (old.length > 0 && now.length > 0) {
        const [one, other] = [old.pop() as number, now.pop() as number];
        if (fits(this.#before[one] as Old, this.#after[other] as SeenPart)) this.#pair(one, other);
      }
    }
  }

  /** Pairs the parts with which both sides end. After a window has moved, that is nearly all. */
  fromEnd(fits: (old: Old, now: SeenPart) => boolean): void {
    let [old, now] = [this.partners.length - 1, this.origins.length - 1];
    while (this.isFree(old, now) && fits(this.#before[old] as Old, this.#after[now] as SeenPart))
      this.#pair(old--, now--);
  }

  /** Pairs the neighbours of each pair, and then theirs, as far as they fit. The two ends count as pairs. */
  spread(fits: (old: number, now: number) => boolean): void {
    const { origins } = this;
    const tryPair = (old: number, now: number): unknown =>
      this.isFree(old, now) && fits(old, now) && this.#pair(old, now);
    for (let now = origins.length; now > 0 && this.#left > 0; now--)
      tryPair((origins[now] ?? this.partners.length) - 1, now - 1);
    for (let now = 0; now < origins.length && this.#left > 0; now++)
      if (origins[now - 1] !== NONE) tryPair((origins[now - 1] ?? -1) + 1, now);
  }

  /** Whether the two stand at the same place, in gaps of one size between pairs or, if `endsCount`, the ends. */
  isInPlace(old: number, now: number, endsCount = false): boolean {
    const [before = 0, behind = 0] = [-1, 1].map((step) => {
      let distance = step;
      while (this.isFree(old + distance, now + distance)) distance += step;
      return distance;
    });
    const isPair = (distance: number): boolean =>
      old + distance >= 0 && this.origins[now + distance] === old + distance;
    const isStart = endsCount && old + before === -1 && now + before === -1;
    const isEnd = endsCount && old + behind === this.partners.length && now + behind === this.origins.length;
    return (isStart || isPair(before)) && (isEnd || isPair(behind));
  }

  #pair(old: number, now: number): void {
    this.origins[now] = old;
    this.partners[old] = now;
    this.#left--;
  }
}

/** A summary with a new id is a new summary, even where the summariser repeated itself. */
const isEqual = (old: Old, now: SeenPart): boolean =>
  old.hash === now.hash && !(old.item?.id && now.kind === 'summary' && (now.item.id ?? old.item.id) !== old.item.id);

/**
 * `summaryAt` is the part of after that is a new summary, or -1 for one in the instructions. It descends from nothing.
 * `hasNotes` is as in the manifest.
 */
export function diff(before: readonly Old[], after: readonly SeenPart[], summaryAt?: number, hasNotes = false): Diff {
  const pairing = new Pairing(before, after, summaryAt);
  const { origins, partners } = pairing;
  const areEqual = (old: number, now: number): boolean => isEqual(before[old] as Old, after[now] as SeenPart);
  const pairEquals = (keyOf: KeyOf, isUniqueOnly = false): void => {
    pairing.byKey(keyOf, isEqual, isUniqueOnly);
    pairing.spread(areEqual);
  };
  const sourceOf: KeyOf = ({ item, startsItem }) => (startsItem && isFields(item?.source) ? item.source : undefined);

  // A request's side ends where its history's reply was found, in whatever wrapping.
  const isLastReply = (old: Old, now: SeenPart): boolean =>
    old === before.at(-1) &&
    now === after.at(-1) &&
    isModelPart(old) &&
    now.kind === 'reply' &&
    !old.item &&
    shareHeld(old, now.part.text) > 0;

  if (before[0]?.item) pairing.byKey(sourceOf, isEqual);
  pairing.fromEnd((old, now) => (old.callId === now.callId && isEqual(old, now)) || isLastReply(old, now));
  pairEquals(identityOf, true);
  pairEquals(identityOf);
  // A cleared result equals every other cleared one, so its id says more of it than its words do.
  pairEquals(({ kind, hash }) => (kind === 'result' ? undefined : hash));
  pairing.byKey(
    ({ kind, callId }) => (callId === 0 ? undefined : `${kind}${callId}`),
    () => true,
  );
  pairEquals(({ hash }) => hash);
  // What the app has edited in place is still the same message.
  if (before[0]?.item) pairing.byKey(sourceOf, (old, now) => old.kind === now.kind);
  pairing.spread(descends);

  /** Whether a part is another form of the one that stood in its place. */
  function descends(index: number, at: number): boolean {
    const [old, now] = [before[index] as Old, after[at] as SeenPart];
    // Without its question, a retold reply may as well be a summary that quotes it.
    if (isRetold(old, now)) return (partners[before.slice(0, index).findLastIndex(isQuestion)] ?? NONE) !== NONE;
    if (isReframed(old, now)) return true;
    if (old.kind === 'media' && old.isSettled && now.kind === 'user') return pairing.isInPlace(index, at, true);
    const areLast = index === before.length - 1 && at === after.length - 1;
    if (old.kind !== now.kind || old.isInserted) return false;
    if (isReference(now.part) || old.kind === 'media') return true;
    // A new summary often has the same stock phrases as the last.
    if (old.kind === 'summary' || old.callId !== 0) return false;
    const share = shareHeld(old, now.part.text);
    if (now.length > old.length && !old.isShortened) {
      // To hold a part's words is no evidence by itself, since a summary may quote them.
      const isNewest = areLast && (origins[at - 1] ?? -1) === index - 1;
      const isMerger = [before[index - 1], before[index + 1]].some(
        (other) =>
          other && isText(other) && now.length >= old.length + other.length && shareHeld(other, now.part.text) === 1,
      );
      // The first message has no neighbour in front, and may be a summary that quotes it unless the end is kept.
      const isPlaced = at === 0 ? index === 0 && origins.at(-1) !== NONE : origins[at - 1] === index - 1;
      const isAddedTo = isQuestion(old) && share === 1 && old.marks[0] === now.marks[0] && isPlaced;
      return isText(old) && share >= 0.5 && (isNewest || isMerger || isAddedTo || pairing.isInPlace(index, at, true));
    }
    if (now.length < old.length && (share > 0 || old.part?.text.startsWith(now.part.text))) return true;
    if (now.length === old.length) return share > 0;
    // Beside a summary, a message in a question's place is the app's own note, unless questions are known to lose their passages.
    if (old.kind === 'user' && summaryAt !== undefined && !hasNotes && origins[at - 1] !== index - 1) return false;
    // The last question may have been sent once with passages in it, and from then on without.
    const answerAt = (): number => before.findIndex((part, each) => each > index && !isQuestion(part));
    if (old.kind === 'user' && old.isSettled === false && origins[at + 1] !== NONE && origins[at + 1] === answerAt())
      return true;
    // Other words at either end may be another conversation's, but not the same words twice running: that is a placeholder.
    const isPlaceholder = [after[at - 1], after[at + 1]].some((other) => other?.part.text === now.part.text);
    return pairing.isInPlace(index, at, isPlaceholder);
  }

  // A text may have been split in two, or merged with any number of its neighbours.
  const held = new Set<number>();
  origins.forEach((origin, start) => {
    if (origin === NONE || after[start]?.hash === before[origin]?.hash) return;
    let end = start + 1;
    while (origins[end] === NONE && end !== summaryAt && after[end]?.kind === after[start]?.kind) end++;
    const holds = holderOf(after.slice(start, end));
    if (holds(before[origin] as Old)) held.add(origin);
    for (const step of [-1, 1])
      for (let old = origin + step; partners[old] === NONE && holds(before[old] as Old); old += step) held.add(old);
  });

  // An API that joins the model's messages puts a kept reply into that of the summary.
  const beside = after[summaryAt ?? NONE]?.item;
  const blocks =
    beside?.role === 'assistant' && beside.parts.length > 1
      ? beside.parts.map(({ text }) => hashOfText(text, beside))
      : [];

  const fates = before.map((old, index): Fate => {
    const now = after[partners[index] as number];
    if (
      held.has(index) ||
      blocks.includes(old.hash) ||
      (now && (isEqual(old, now) || isReference(now.part) || isReframed(old, now)))
    )
      return 'kept';
    return now ? fateOfChanged(old, now) : 'removed';
  });
  return { fates, origins };
}

/** Tells whether some parts, taken together, have the whole of a text. */
function holderOf(run: readonly SeenPart[]): (old: Old) => boolean {
  const length = run.reduce((sum, part) => sum + part.length, 0);
  const within = once(() => new Set(marksWithin(run.map(({ part }) => part.text).join('\n'))));
  return (old) =>
    isText(old) && length >= old.length && old.marks.length > 0 && old.marks.every((mark) => within().has(mark));
}

function fateOfChanged(old: Old, now: SeenPart): Fate {
  // Words in a picture's place are a placeholder.
  if (old.kind === 'media' && now.kind !== 'media') return 'shortened';
  // A file's id or address is shorter than the picture that it stands for, so only an announcement shows a loss by its length.
  if (old.kind === 'media' && !old.part) return 'kept';
  // It was only encoded anew, or what was cleared for one request is back.
  if (now.length === old.length || (now.length > old.length && old.isShortened)) return 'kept';
  if (now.length < old.length) return 'shortened';
  // A placeholder may be longer than the result that it replaces.
  return old.kind === 'result' && old.marks.length > 0 && shareHeld(old, now.part.text) === 0 ? 'shortened' : 'kept';
}
