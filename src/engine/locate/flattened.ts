// Some apps send a history as one text, with a label in front of each turn. It is read as the messages that it stands
// for, so every other rule holds for it too. The labels are learnt from where the caller's own replies come back.

import { historyOf } from '../../formats/history.js';
import type { Item, Role } from '../../model/item.js';
import type { Hash, Labels, Manifest } from '../../model/manifest.js';
import type { RequestObservation } from '../observation.js';
import { hashOfText, isModelPart } from '../parts.js';
import { readContext } from '../read-context.js';
import type { ManifestReader } from '../store/store.js';
import { hashOf } from '../text/hash.js';
import { phrasesIn } from '../text/phrases.js';
import { historiesEndingIn } from './history.js';
import { LABELED_KEY } from './keys.js';
import { requestEndOf } from './match.js';
import { quotesIn } from './summarizers.js';
import { isStockCaller } from './summary.js';

/** `Human:`, `**Ann**:`, `[user]` or `<user>`, at the start of a line. A closing tag is none. */
const LABEL = /^(?![ \t]*<\/)[^\n:>\]]{1,32}[:>\]]+\**/gm;
const CLOSING_TAG = /<\/\w+>$/;
/** A regeneration or an edit goes back to one of this many last parts. */
const RECENT_PARTS = 6;

interface Line {
  readonly label: Hash;
  /** The offsets of its label. */
  readonly start: number;
  readonly end: number;
}

/** A text that may hold a history. */
interface Flat {
  readonly role: Role;
  readonly text: string;
  readonly lines: readonly Line[];
  /** The histories whose last words it has. */
  readonly known: readonly Manifest[];
}

type Turn = readonly [role: Role, text: string];

const linesIn = (text: string): Line[] =>
  Array.from(text.matchAll(LABEL), ({ 0: label, index }) => ({
    label: hashOf(label.trim()),
    start: index,
    end: index + label.length,
  }));

const sentNoTurn = (manifest: Manifest): boolean => !manifest.parts.slice(0, requestEndOf(manifest)).some(isModelPart);

/** Of the history that a call was shown, as a summariser is. */
const labelsShownTo = (store: ManifestReader, { sources = [] }: Manifest): Labels | undefined =>
  sources.map((id) => store.get(id)?.labels).find(Boolean);

/** It takes two replies in a row under one label. A pipeline hands on one, or gives each stage's a label of its own. */
function labelsLearnt(store: ManifestReader, { text, lines, known }: Flat): Labels | undefined {
  if (!known.some((each) => sentNoTurn(each) && each.sources?.length)) return undefined;
  const replies = quotesIn(store, text).flatMap(({ writer, isExact, text: reply }) => {
    const start = isExact && sentNoTurn(writer) ? text.lastIndexOf(reply) : -1;
    const line = lines.findLast(({ end }) => end <= start);
    return line && text.slice(line.end, start).trim() === '' ? { writer, line, end: start + reply.length } : [];
  });
  for (const earlier of replies) {
    const later = lines.filter(({ start }) => start >= earlier.end);
    const [question, answer] = [later[0], later.find(({ label }) => label === earlier.line.label)];
    const isNext = replies.some(({ writer, line }) => line === answer && writer.sources?.includes(earlier.writer.id));
    if (isNext && question && question !== answer) return [question.label, earlier.line.label];
  }
  return undefined;
}

/** How far into a text the recent reply reaches that it opens with; 0 if there is none. */
function endOfReplyIn(text: string, known: readonly Manifest[]): number {
  const replies = known.flatMap(({ parts }) => parts.slice(-RECENT_PARTS).filter(({ kind }) => kind === 'reply'));
  const ends = replies.map(({ length, hash }) => {
    let end = 0;
    for (let left = length; left > 0 && end < text.length; end++) if (text.charCodeAt(end) > 0x20) left--;
    return hashOfText(text.slice(0, end), { role: 'assistant' }) === hash ? end : 0;
  });
  return Math.max(0, ...ends);
}

/** Where a summary has replaced every turn, it ends where they stood. */
function aroundSummary(store: ManifestReader, { role, text }: Flat): Turn[] | undefined {
  const summary = quotesIn(store, text).find(({ isExact, writer }) => isExact && labelsShownTo(store, writer));
  if (!summary) return undefined;
  const end = text.lastIndexOf(summary.text) + summary.text.length;
  return [
    ['instruction', text.slice(0, end)],
    [role, text.slice(end)],
  ];
}

const linesWith = ({ lines }: Flat, labels: Labels): Line[] => lines.filter(({ label }) => labels.includes(label));

/** The template around the turns is instructions. It gives none if it has replies, but cannot tell where they end. */
function turnsIn(store: ManifestReader, flat: Flat, labels: Labels): Turn[] | undefined {
  const { role, text, known } = flat;
  const lines = linesWith(flat, labels);
  const turns = lines.map(
    ({ label, end }, at): Turn => [label === labels[0] ? 'user' : 'assistant', text.slice(end, lines[at + 1]?.start)],
  );
  const head: Turn = ['instruction', text.slice(0, lines[0]?.start)];
  const answers = [...turns.entries()].filter(([, [who, words]]) => who === 'assistant' && words.trim() !== '');
  if (answers.length === 0) return turns[0]?.[0] === 'user' ? [head, ...turns] : aroundSummary(store, flat);
  // No label says where the last reply ends, so it must be one that we know. A label after it only prompts the model.
  for (const [at, [, reply]] of answers.slice(-2).reverse()) {
    const end = endOfReplyIn(reply, known);
    if (end === 0) continue;
    const later = turns.slice(at + 1).map(([who, words]): Turn => [who === 'user' ? who : 'instruction', words]);
    const rest: Turn = [later[0]?.[0] === 'user' ? 'instruction' : role, reply.slice(end)];
    return [head, ...turns.slice(0, at), ['assistant', reply.slice(0, end)], rest, ...later];
  }
  return [];
}

function unfolded(store: ManifestReader, [role, text]: Turn): { turns: Turn[]; labels: Labels } | undefined {
  const lines = linesIn(text);
  const repeatsLabel = new Set(lines.map(({ label }) => label)).size < lines.length;
  if (!repeatsLabel && store.count(LABELED_KEY) === 0) return undefined;
  const flat = { role, text, lines, known: historiesEndingIn(store, phrasesIn(text).phrases) };
  // A summariser's transcript may have labels of its own.
  const [labels = labelsLearnt(store, flat)] = flat.known
    .flatMap((each) => [each.labels, labelsShownTo(store, each)].filter((some) => some !== undefined))
    .sort((one, other) => linesWith(flat, other).length - linesWith(flat, one).length);
  const turns = labels && turnsIn(store, flat, labels);
  return turns && { turns, labels };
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

/** The same request, or, if one of its texts holds its history, that with the history as messages. */
export function unflattened(store: ManifestReader, request: RequestObservation): RequestObservation {
  const { parts, caller } = request;
  if (!parts || parts.some(isModelPart)) return request;
  const messages = parts.flatMap(({ item, startsItem }) => (startsItem ? item : []));
  const instructions = isStockCaller(store, caller) ? [] : caller.items();
  for (const item of [...messages, ...instructions])
    for (const part of item.parts) {
      const found = part.kind === 'text' && unfolded(store, [item.role, part.text]);
      if (!found) continue;
      // Read as one message, it would seem to have lost the turns that it holds.
      if (found.turns.length === 0) return { ...request, infers: false };
      const others = item.parts.filter((each) => each !== part);
      const own = [...itemsOf(found.turns), ...(others.length > 0 ? [{ ...item, parts: others }] : [])];
      const items = [...caller.items(), ...messages].flatMap((each) => (each === item ? own : each));
      const read = readContext({ history: historyOf(items, (each) => each) });
      return { ...request, ...read, caller: { ...read.caller, setup: caller.setup }, labels: found.labels };
    }
  return request;
}
