// Whether a summariser was shown a part, as an item or inside a text.

import type { Item } from '../../model/item.js';
import type { DigestKind, PartDigest } from '../../model/manifest.js';
import type { Comparable } from '../parts.js';
import { isScannedWhole, marksWithin } from '../text/phrases.js';

/** The opening of a longer part says little of it, so it counts as shown only if one of its inner marks was. */
const LONG_PART = 2048;
/** Of a result that was sent as an item, cut short. */
const MIN_SHARE_SHOWN = 0.2;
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

export const marksOfPrompt = (texts: readonly string[]): number[] =>
  ([] as number[]).concat(...texts.map(marksWithin), texts.every(isScannedWhole) ? [] : [UNREAD]);

/** The text of a summariser's request, in which to look for what was removed. */
export const promptOf = (items: readonly Item[]): string =>
  items.flatMap((item) => item.parts.map((part) => `${part.toolName ?? ''}\n${part.text}`)).join('\n');

/** `history` has the parts that will be asked for. A mark that several of them have shows none of them. */
export function shownIn(prompt: Prompt, history: readonly Comparable[]): WasShown {
  const hashes = new Set(prompt.parts.map(({ hash }) => hash));
  const results = new Map(prompt.parts.flatMap((part) => (part.kind === 'result' ? [[part.callId, part.length]] : [])));
  const holders = new Map<number, number | 'several'>();
  for (const { hash, marks } of history)
    for (const mark of marks) holders.set(mark, (holders.get(mark) ?? hash) === hash ? hash : 'several');
  const found = new Set(prompt.parts.flatMap(({ marks }) => marks));
  for (const marks of prompt.marks)
    for (let index = 0; index < marks.length; index++) {
      const mark = marks[index] as number;
      if (mark === UNREAD || holders.has(mark)) found.add(mark);
    }

  return ({ hash, kind, callId, marks, length }) => {
    if (hashes.has(hash)) return true;
    if (kind === 'result' && length > LONG_PART && (results.get(callId) ?? 0) >= MIN_SHARE_SHOWN * length) return true;
    const telling = length > LONG_PART && kind !== 'call' ? marks.slice(1) : marks;
    const own = telling.filter((mark) => holders.get(mark) !== 'several');
    if ((own.length > 0 ? own : telling).some((mark) => found.has(mark))) return true;
    return telling.length === 0 || found.has(UNREAD) ? undefined : false;
  };
}

type Judged = Comparable & Partial<Pick<PartDigest, 'isSummarized' | 'isUnread'>>;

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
    return parts.some(
      (part) => part.kind === weightiest && isUnshown(part) && !(part.kind === 'call' && answered.has(part.callId)),
    );
  });
}
