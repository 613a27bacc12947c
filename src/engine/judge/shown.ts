// Whether a summariser was shown a part, as an item or inside a text.

import { once } from '../../base/once.js';
import type { Item } from '../../model/item.js';
import type { DigestKind, Hash, PartDigest } from '../../model/manifest.js';
import { type Comparable, hashesOf, type SeenPart } from '../parts.js';
import { isScannedWhole, joined, marksWithin, phrasesIn } from '../text/phrases.js';

/** The opening of a longer part says little of it, so it counts as shown only if one of its inner marks was. */
const LONG_PART = 2048;
/** Of a result that was sent as an item, cut short. */
const MIN_SHARE_SHOWN = 0.2;
/** In characters: a shorter text is in any prompt by chance; room for a prompt's labels, and for what it leaves out. */
const [MIN_VERBATIM, NEARBY, MAX_SKIPPED, STRETCH] = [16, 256, 16_384, 2 ** 18];
/** Among a prompt's marks, where no mark can be: some of it was not read. */
const UNREAD = 0;
/** An item is judged by its weightiest parts. Reasoning and media are left out: no summary is expected to carry them. */
const WEIGHTIEST_FIRST: readonly DigestKind[] = ['summary', 'result', 'call', 'user', 'reply', 'other'];

/** What the calls that wrote a summary were sent. */
export interface Prompt {
  readonly parts: readonly Comparable[];
  readonly marks: readonly ArrayLike<number>[];
}

/** `undefined` where that cannot be told. */
export type WasShown = (part: Comparable) => boolean | undefined;

export const marksOfPrompt = (texts: readonly string[]): Int32Array =>
  joined([...texts.map(marksWithin), texts.every(isScannedWhole) ? [] : [UNREAD]]);

/** The same prompt, where there was more of it than is known. */
export const withUnread = ({ parts, marks }: Prompt): Prompt => ({ parts, marks: [...marks, [UNREAD]] });

/** The text of a summariser's request, in which to look for what was removed. */
export const promptOf = (items: readonly Item[]): string =>
  items.flatMap((item) => item.parts.map((part) => `${part.toolName ?? ''}\n${part.text}`)).join('\n');

/** One prompt is asked about several times. */
const sets = new WeakMap<ArrayLike<number>, ReadonlySet<number>>();

function setOf(marks: ArrayLike<number>): ReadonlySet<number> {
  const set = sets.get(marks) ?? new Set(Array.from(marks));
  sets.set(marks, set);
  // It is many times the size of the marks, which may be kept for long.
  queueMicrotask(() => sets.delete(marks));
  return set;
}

const SHARES_NEEDED = { some: 0, half: 0.5, every: 1 };

/** `needs` is how many of a part's marks must be there. */
export function shownIn(prompt: Prompt, needs: keyof typeof SHARES_NEEDED = 'some'): WasShown {
  const hashes = hashesOf(prompt.parts);
  const results = new Map(prompt.parts.flatMap((part) => (part.kind === 'result' ? [[part.callId, part.length]] : [])));
  const all = [new Set(prompt.parts.flatMap(({ marks }) => marks)), ...prompt.marks.map(setOf)];
  const isThere = (mark: number): boolean => all.some((marks) => marks.has(mark));

  return (part) => {
    const { hash, kind, callId, length } = part;
    if (hashes.has(hash)) return true;
    if (kind === 'result' && length > LONG_PART && (results.get(callId) ?? 0) >= MIN_SHARE_SHOWN * length) return true;
    const telling = tellingMarksOf(part);
    if (telling.filter(isThere).length >= Math.max(1, SHARES_NEEDED[needs] * telling.length)) return true;
    return telling.length === 0 || isThere(UNREAD) ? undefined : false;
  };
}

/** The same for a text that may have parts copied into it. It is read only if one is asked for. */
export function quotedIn(text: string, needs: keyof typeof SHARES_NEEDED): WasShown {
  const isThere = once(() => shownIn({ parts: [], marks: [marksWithin(text)] }, needs));
  return (part) => isThere()(part);
}

/** Whether a text surely has all of a part. */
export function copiedIn(text: string): (part: Comparable) => boolean {
  const isQuoted = quotedIn(text, 'every');
  return (part) => part.length >= MIN_VERBATIM && part.length <= text.length && isQuoted(part) === true;
}

const tellingMarksOf = ({ kind, length, marks }: Comparable): readonly number[] =>
  length > LONG_PART && kind !== 'call' && marks.length > 1 ? marks.slice(1) : marks;

/** The same where the text of both sides is at hand, which is quicker and tells more. */
export function shownInText(prompt: string, parts: readonly SeenPart[]): WasShown {
  const { found, rest } = withoutVerbatim(prompt, parts);
  // In stretches, so that all of a long prompt is read.
  const stretches = Array.from({ length: Math.ceil(rest.length / STRETCH) }, (_, index) =>
    rest.slice(index * STRETCH, (index + 1) * STRETCH + NEARBY),
  );
  const wasShown = once(() => shownIn({ parts: [], marks: stretches.map(marksWithin) }));
  const apart = once(() => toldApart(parts.filter(({ hash }) => !found.has(hash))));
  return (part) => found.has(part.hash) || (wasShown()(part) && wasShown()(apart().get(part.hash) ?? part));
}

/**
 * Most prompts give the parts word for word and in order, so each is first looked for just behind the last one found.
 * Only the rest of the prompt can show any other, which may well have a phrase in common with those.
 */
function withoutVerbatim(prompt: string, parts: readonly SeenPart[]): { found: Set<Hash>; rest: string } {
  const found = new Set<Hash>();
  const between: string[] = [];
  let [from, skipped] = [0, 0];
  for (const { hash, part } of parts) {
    const { text } = part;
    const at =
      text.length < MIN_VERBATIM ? -1 : prompt.slice(from, from + skipped + text.length + NEARBY).indexOf(text);
    skipped = at >= 0 ? 0 : Math.min(skipped + text.length + NEARBY, MAX_SKIPPED);
    if (at < 0) continue;
    found.add(hash);
    between.push(prompt.slice(from, from + at));
    from += at + text.length;
  }
  return { found, rest: [...between, prompt.slice(from)].join('\n') };
}

/** Parts from one template have marks in common, and to show one would show them all. Each gets those that it alone has. */
function toldApart(parts: readonly SeenPart[]): Map<Hash, Comparable> {
  const distinct = [...new Map(parts.map((part) => [part.hash, part])).values()];
  const holdersAmong = (lists: readonly Iterable<number>[]): Map<number, number> => {
    const holders = new Map<number, number>();
    for (const marks of lists) for (const mark of marks) holders.set(mark, (holders.get(mark) ?? 0) + 1);
    return holders;
  };
  const sharing = holdersAmong(distinct.map(({ marks }) => marks));
  let alike = distinct.filter(({ marks }) => marks.some((mark) => (sharing.get(mark) as number) > 1));
  const apart = new Map<Hash, Comparable>();
  // Pairs of words are in many a prompt by chance, so they stand in only where no phrase differs.
  for (const marksIn of [(text: string) => phrasesIn(text).phrases, marksWithin]) {
    const all = alike.map(({ part }) => new Set(marksIn(part.text)));
    const holders = holdersAmong(all);
    alike.forEach(({ hash, kind, callId, startsItem }, index) => {
      const marks = [...(all[index] ?? [])].filter((mark) => holders.get(mark) === 1);
      if (marks.length > 0 && !apart.has(hash)) apart.set(hash, { hash, kind, callId, startsItem, marks, length: 0 });
    });
    if (apart.size === alike.length) alike = [];
  }
  return apart;
}

type Judged = Comparable & Partial<Pick<PartDigest, 'isSummarized' | 'isUnread' | 'itemType'>>;

/** Those of the removed items that the summariser surely was not shown. */
export function unsummarizedAmong<Lost extends { readonly fate: string; readonly parts: readonly Judged[] }>(
  lost: readonly Lost[],
  wasShown: WasShown,
): Lost[] {
  const removed = lost.filter(({ fate }) => fate === 'removed');
  const isUnshown = (part: Judged): boolean => !part.isSummarized && !part.isUnread && wasShown(part) === false;
  // A transcript spells a call as it likes, so one whose result is there is there too.
  const results = removed.flatMap(({ parts }) => parts.filter(({ kind }) => kind === 'result'));
  const answered = new Set(results.filter((part) => !isUnshown(part)).map(({ callId }) => callId));
  return removed.filter(({ parts }) => {
    const weightiest = WEIGHTIEST_FIRST.find((kind) => parts.some((part) => part.kind === kind));
    const judged = parts.filter(({ kind }) => kind === weightiest);
    // Beside the user's words, a message may have a reminder that is not in the app's own list.
    if (judged[0]?.itemType === 'user_message' && judged.some((part) => wasShown(part) === true)) return false;
    return judged.some((part) => isUnshown(part) && !(part.kind === 'call' && answered.has(part.callId)));
  });
}
