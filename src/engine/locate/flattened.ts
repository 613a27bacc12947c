// Some apps send a history as one text, with a label in front of each turn. It is read as the messages that it stands
// for, so every other rule holds for it too.

import { historyOf } from '../../formats/history.js';
import type { Item, Part, Role } from '../../model/item.js';
import type { Labels, Manifest, PartDigest } from '../../model/manifest.js';
import type { RequestObservation } from '../observation.js';
import { hashesOf, hashOfText, isModelPart } from '../parts.js';
import { readContext } from '../read-context.js';
import type { ManifestReader } from '../store/store.js';
import { offsetAfter } from '../text/hash.js';
import { likenessOf } from './caller.js';
import { dropsOwnReply, type FlatText, flatTextOf, hasTurns, labelsLearnt } from './labels.js';
import { historiesShownTo } from './summarizers.js';
import { isStockCaller } from './summary.js';

export const UNREADABLE_HISTORY =
  'A history is sent as one text whose turns cannot be told apart, so what it forgets is not reported. Send it as messages, ' +
  'or wrap the code that trims it in traceCompaction().';

const CLOSING_TAG = /<\/\w+>$/;
/** A regeneration or an edit goes back to one of this many last parts. */
const RECENT_PARTS = 6;

interface Flat extends FlatText {
  readonly item: Item;
  readonly part: Part;
}

type Turn = readonly [role: Role, text: string];

const isLabeled = (history: Manifest): history is Manifest & { labels: Labels } => Array.isArray(history.labels);

/** How far into a text the reply reaches that it opens with; 0 if it is none of these parts. */
function endOfReplyIn(text: string, parts: readonly PartDigest[]): number {
  const replies = parts.filter(({ kind }) => kind === 'reply');
  const ends = replies.map(({ length, hash }) => {
    const end = offsetAfter(text, length);
    return hashOfText(text.slice(0, end), { role: 'assistant' }) === hash ? end : 0;
  });
  return Math.max(0, ...ends);
}

/** Where a summary has replaced every turn, it ends where they stood. */
function aroundSummary(store: ManifestReader, { item, text, quotes }: Flat): Turn[] | undefined {
  const summary = quotes().find(({ isExact, writer }) => isExact && historiesShownTo(store, writer).some(isLabeled));
  if (!summary) return undefined;
  const end = text.lastIndexOf(summary.text) + summary.text.length;
  return [
    ['instruction', text.slice(0, end)],
    [item.role, text.slice(end)],
  ];
}

/** The template around the turns is instructions. It gives none if it has replies, but cannot tell where they end. */
function turnsIn(store: ManifestReader, flat: Flat, labels: Labels): Turn[] | undefined {
  const { text } = flat;
  const lines = flat.lines().filter(({ label }) => labels.includes(label));
  const turns = lines.map(
    ({ label, end }, at): Turn => [label === labels[0] ? 'user' : 'assistant', text.slice(end, lines[at + 1]?.start)],
  );
  const head: Turn = ['instruction', text.slice(0, lines[0]?.start)];
  const at = turns.findLastIndex(([who, words]) => who === 'assistant' && words.trim() !== '');
  if (at < 0) return turns[0]?.[0] === 'user' ? [head, ...turns] : aroundSummary(store, flat);
  // No label says where the last reply ends, so it must be one that we know.
  const [[, reply], ...later] = turns.slice(at) as [Turn, ...Turn[]];
  const end = endOfReplyIn(
    reply,
    flat.known.flatMap(({ parts }) => parts.slice(-RECENT_PARTS)),
  );
  const rest: Turn = [later[0]?.[0] === 'user' ? 'instruction' : flat.item.role, reply.slice(end)];
  return end === 0 ? [] : [head, ...turns.slice(0, at), ['assistant', reply.slice(0, end)], rest, ...later];
}

function itemsOf(turns: readonly Turn[]): Item[] {
  const bare = turns.map(([role, text]): Turn => [role, text.trim().replace(CLOSING_TAG, '').trim()]);
  const template = bare.flatMap(([role, text]) => (role === 'instruction' && text) || []).join('\n');
  return [['instruction', template] as const, ...bare.filter(([role]) => role !== 'instruction')]
    .filter(([, text]) => text !== '')
    .map(([role, text]) => ({
      role,
      parts: [{ kind: 'text', text }],
      source: { role: role === 'instruction' ? 'system' : role, content: text },
    }));
}

const messagesOf = ({ parts = [] }: RequestObservation): Item[] =>
  parts.flatMap(({ item, startsItem }) => (startsItem ? item : []));

function withTurns(request: RequestObservation, { item, part }: Flat, turns: readonly Turn[]): RequestObservation {
  const others = item.parts.filter((each) => each !== part);
  const own = [...itemsOf(turns), ...(others.length > 0 ? [{ ...item, parts: others }] : [])];
  const items = [...request.caller.items(), ...messagesOf(request)].flatMap((each) => (each === item ? own : each));
  const read = readContext({ history: historyOf(items, (each) => each) });
  return { ...request, ...read, caller: { ...read.caller, setup: request.caller.setup } };
}

/** Examples that are picked from earlier answers come in any order, and with others between them. */
function keepsOrder(history: Manifest, { parts = [] }: RequestObservation): boolean {
  const [order, own] = [history.parts.map(({ hash }) => hash), hashesOf(history.parts)];
  const replies = parts.filter(isModelPart);
  let place = 0;
  return replies.slice(0, 1 + replies.findLastIndex(({ hash }) => own.has(hash))).every(({ hash }) => {
    place = order.indexOf(hash, place) + 1;
    return place > 0;
  });
}

/** The turns of a speaker with a third label are read as the end of the reply before them. */
function hasThirdSpeaker(history: Manifest, { parts = [] }: RequestObservation): boolean {
  const own = hashesOf(history.parts);
  return parts.some(({ kind, hash, part: { text } }) => {
    const end = kind === 'reply' && !own.has(hash) ? endOfReplyIn(text, history.parts) : 0;
    return end > 0 && /^[ \t]*\r?\n/.test(text.slice(end));
  });
}

function unfolded(store: ManifestReader, request: RequestObservation, flat: Flat): RequestObservation | undefined {
  const { known } = flat;
  // Read as one message, it would seem to have lost the turns that it holds.
  const unread = { ...request, infers: false };
  const ofMany = { ...unread, labels: 'many', isUnreadable: true } as const;
  if (known.some(({ labels }) => labels === 'many') && flat.lines().length > 2) return ofMany;
  const histories = known.flatMap((each) => [each, ...historiesShownTo(store, each)]).filter(isLabeled);
  const labels = histories[0]?.labels ?? labelsLearnt(store, request, flat);
  if (!labels) return dropsOwnReply(store, request, flat) ? { ...request, isUnreadable: true } : undefined;
  const turns = turnsIn(store, flat, labels);
  if (!turns) return undefined;
  if (turns.length === 0) return unread;
  const read = withTurns(request, flat, turns);
  // To another caller, the turns are a transcript.
  const own = histories.filter(({ caller }) => likenessOf(caller, read.caller) !== 'different');
  if (own[0] && hasThirdSpeaker(own[0], read)) return ofMany;
  return histories.length === 0 || own.some((each) => keepsOrder(each, read)) ? { ...read, labels } : unread;
}

/** The same request, or, if one of its texts holds its history, that with the history as messages. */
export function unflattened(store: ManifestReader, request: RequestObservation): RequestObservation {
  const { parts, caller } = request;
  if (!parts || hasTurns(parts)) return request;
  for (const item of [...messagesOf(request), ...(isStockCaller(store, caller) ? [] : caller.items())])
    for (const part of item.parts) {
      const flat = part.kind === 'text' && flatTextOf(store, part.text);
      const read = flat && unfolded(store, request, { ...flat, item, part });
      if (read) return read;
    }
  return request;
}
