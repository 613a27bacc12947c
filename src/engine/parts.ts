// From items to the parts by which histories are compared. A part is what it says: ids, key order and spacing are no content.

import { itemsOf } from '../formats/history.js';
import { withoutInjected, withoutStamp } from '../formats/injected.js';
import {
  type History,
  holdsMedia,
  type Item,
  isEncrypted,
  isUnread,
  knownTypeOf,
  type Part,
  summaryText,
} from '../model/item.js';
import type { DigestKind, Hash, Manifest, PartDigest } from '../model/manifest.js';
import { combine, hashOf, shortHash, spacesIn } from './text/hash.js';
import { sketchIdentifiers } from './text/identifier-loss.js';
import { unescaped } from './text/identifiers.js';
import { marksOf, sumOfWords } from './text/phrases.js';
import { sketchResult } from './text/result-sketch.js';
import { withoutBase64 } from './tokens/base64.js';

/** What `diff` needs of a part, whether or not its content is at hand. */
export type Comparable = Pick<PartDigest, 'hash' | 'kind' | 'callId' | 'startsItem' | 'length' | 'marks'> &
  Partial<Pick<PartDigest, 'isSettled' | 'isShortened' | 'isInserted' | 'seenAt'>>;

/** A part whose content is at hand. */
export interface SeenPart extends Comparable {
  readonly part: Part;
  readonly item: Item;
}

export type CountTokens = (text: string) => number;

const SEEDS = { user: 1, assistant: 2, other: 3, result: 4, reasoning: 5 } as const;
/** OpenAI's ids say what a reference stands for. */
const REFERENCE_KINDS: Readonly<Record<string, DigestKind>> = { msg: 'reply', rs: 'reasoning', cmp: 'summary' };
const STORED_ID = /^(?:rs|fc|msg)_/;
/** Longer arguments are a payload, such as a file to write, and too costly to read word by word on each request. */
const MAX_ARGUMENTS_LENGTH = 2048;
/** A first context with more parts than this brings a history along. */
const MAX_OPENING_PARTS = 16;
/** How many of a request's entries are read to know it again. */
export const LAST_ENTRIES = 6;
/** In characters. Less rare text than this, in one part, two conversations may share by chance. */
export const MIN_RARE_LENGTH = 16;
/** In characters. A stock reply, such as a refusal or a farewell, is shorter, even with its question. */
export const MAX_STOCK_LENGTH = 320;
/** In characters. An app may put a reply's writer or time around it. */
export const MAX_LABEL_LENGTH = 64;

/** Stands for an item that says nothing, so that it is still counted. */
const BLANK: Part = { kind: 'other', text: '' };

type Kinded = Pick<PartDigest, 'kind'>;

export const isModelPart = ({ kind }: Kinded): boolean => kind === 'reply' || kind === 'call';

export const isQuestion = ({ kind }: Kinded): boolean => kind === 'user';

/** A computer's screen is put to its agent as a picture alone. */
export const isInput = ({ kind }: Kinded): boolean => kind === 'user' || kind === 'media';

export const isText = ({ kind }: Kinded): boolean => kind === 'user' || kind === 'reply' || kind === 'summary';

export const isReference = (part: Part): boolean => part.kind === 'unreadable' && part.blob !== undefined;

/** Tells equal calls, and equal results, apart as far as their ids do. */
export const identityOf = ({ hash, callId }: Comparable): Hash => (callId === 0 ? hash : combine(hash, callId));

export const hashesOf = (parts: readonly Pick<PartDigest, 'hash'>[]): Set<Hash> =>
  new Set(parts.map(({ hash }) => hash));

/** For the tally. Many users may make the same call and get the same result, each under an id of its own. */
export const saidBy = (parts: readonly Comparable[]): Hash[] =>
  parts.map(identityOf).concat(parts.filter(({ callId }) => callId !== 0).map(({ hash }) => hash));

/** Gemini may give neither a call nor its result an id, and then pairs them by name and order. */
export const callIdOf = ({ id, toolName }: Part): number => shortHash(hashOf(id ?? toolName ?? ''));

/** The hash of the reference that the Responses API lets an app send in place of an item; 0 if it has no id. */
export function referenceTo({ kind, part, item, startsItem }: SeenPart): Hash {
  const id = (kind === 'summary' && part.id) || (startsItem && item.id);
  return id ? hashOf(id, SEEDS.other) : 0;
}

/** Words are the same words whether or not they are known to be a summary. */
export const hashOfText = (text: string, { role }: Pick<Item, 'role'>): Hash =>
  hashOf(text.trim(), role === 'assistant' ? SEEDS.assistant : SEEDS.user);

/** A framework parses a call's arguments, and writes them again in its own way. */
function hashOfArguments(text: string): Hash {
  if (text.length <= MAX_ARGUMENTS_LENGTH) return sumOfWords(unescaped(text));
  try {
    return hashOf(/^\s*\{(?:\s|"[^"]*"\s*:\s)/.test(text) ? JSON.stringify(JSON.parse(text)) : text);
  } catch {
    return hashOf(text);
  }
}

function hashOfPart(part: Part, item: Item): Hash {
  const { kind, text, blob } = part;
  if (kind === 'text' || (kind === 'summary' && text !== '')) return hashOfText(text, item);
  if (kind === 'tool_call') return hashOf(part.toolName ?? '', hashOfArguments(text));
  const seed = kind === 'tool_result' ? SEEDS.result : SEEDS.other;
  // Reasoning with no words and no ciphertext is on a server, and has only its id to go by.
  if (kind === 'reasoning') return hashOf(text || (blob ?? part.storedId ?? item.id ?? ''), SEEDS.reasoning);
  return blob === undefined ? hashOf(text, seed) : hashOf(blob, text === '' ? seed : hashOf(text, seed));
}

function kindOf(part: Part, { role }: Item): DigestKind {
  if (part.kind === 'text') return role === 'assistant' ? 'reply' : role === 'user' ? 'user' : 'other';
  if (part.kind === 'tool_call') return 'call';
  if (part.kind === 'tool_result') return 'result';
  if (part.kind !== 'unreadable') return part.kind;
  return part.blob === undefined ? 'other' : (REFERENCE_KINDS[part.blob.split('_', 1)[0] as string] ?? 'call');
}

const lengthOf = ({ text, blob = '' }: Part): number => blob.length + text.length - spacesIn(text);

/** Its length and marks cost a reading of its text, which most parts of most requests are spared. */
export class ReadPart implements SeenPart {
  readonly part: Part;
  readonly item: Item;
  readonly startsItem: boolean;
  readonly hash: Hash;
  readonly kind: DigestKind;
  readonly callId: number;
  #length: number | undefined;
  #marks: readonly number[] | undefined;

  constructor(part: Part, item: Item, startsItem: boolean, hash = hashOfPart(part, item)) {
    this.part = part;
    this.item = item;
    this.startsItem = startsItem;
    this.hash = hash;
    this.kind = kindOf(part, item);
    this.callId = part.kind === 'tool_call' || part.kind === 'tool_result' ? callIdOf(part) : 0;
  }

  get length(): number {
    this.#length ??= lengthOf(this.part);
    return this.#length;
  }

  get marks(): readonly number[] {
    const { text, written = text, toolName = '' } = this.part;
    // A call without arguments is known by its tool, and a text by its writer's words, which are all that a transcript has.
    this.#marks ??= marksOf(this.kind === 'call' && text.length <= '{}'.length ? toolName : withoutStamp(written));
    return this.#marks;
  }
}

/** Apps join the blocks of a reply, and a summary goes over the wire in one piece with its heading. */
function joinedParts({ role, parts }: Item): readonly Part[] {
  if (parts.length < 2) return parts;
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    const joins = last?.kind === 'text' && part.kind === (role === 'assistant' ? 'text' : 'summary');
    if (joins)
      joined[joined.length - 1] = {
        ...part,
        text: last.text + part.text,
        written: part.kind === 'summary' ? (part.written ?? part.text) : undefined,
      };
    else joined.push(part);
  }
  return joined;
}

export const isBlank = ({ kind, text, blob }: Part): boolean =>
  text === '' && !blob && (kind === 'text' || kind === 'other');

/** The parts of a context, without its instructions. Each item has at least one. */
export function partsOf(items: readonly Item[]): SeenPart[] {
  const seen: SeenPart[] = [];
  for (const item of items) {
    if (item.role === 'instruction') continue;
    const start = seen.length;
    for (const part of joinedParts(item))
      if (!isBlank(part)) seen.push(new ReadPart(part, item, seen.length === start));
    if (seen.length === start) seen.push(new ReadPart(BLANK, item, true));
  }
  return seen;
}

/** The parts of a history's last few entries, which are all that is read of it. */
export function lastPartsOf(history: History | undefined): SeenPart[] {
  const length = history?.length ?? 0;
  return history ? partsOf(itemsOf(history, Math.max(0, length - LAST_ENTRIES))) : [];
}

/** A summary that stands in the instructions is one item of one part. */
export const standingPart = (text: string, item: Item, hash?: Hash): SeenPart =>
  new ReadPart({ kind: 'summary', text }, item, true, hash);

export const hashOfSummary = (item: Item): Hash =>
  partsOf([item]).find(({ kind }) => kind === 'summary')?.hash ?? hashOfText(summaryText(item), item);

/** Of all of an item's content. */
export const fingerprint = (item: Item): Hash =>
  joinedParts(item).reduce(
    (all, part) => (isBlank(part) ? all : combine(all, identityOf(new ReadPart(part, item, true)))),
    item.role.charCodeAt(2),
  );

/** A history seen for the first time is entering now only if the model has not spoken in it yet. */
export const isOpening = (parts: readonly SeenPart[]): boolean =>
  parts.length <= MAX_OPENING_PARTS && parts.every(({ kind }) => ['user', 'media', 'other'].includes(kind));

export const requestEndOf = ({ reply, parts }: Manifest): number => reply?.at ?? parts.length;

/** The indices at which the model's turns end, among the parts from `from` up to `to`. */
export function turnEndsIn(
  parts: readonly (Kinded & { startsItem?: boolean })[],
  from = 0,
  to = parts.length,
): number[] {
  const ends: number[] = [];
  let isInTurn = false;
  for (let index = from; index < to; index++) {
    const part = parts[index] as (typeof parts)[number];
    if (isModelPart(part)) {
      if (isInTurn) ends.pop();
      ends.push(index);
      isInTurn = true;
      // A tool that the provider runs has its result in the model's own item.
    } else if (part.kind === 'user' || (part.kind === 'result' && part.startsItem)) isInTurn = false;
  }
  return ends;
}

/** The index of the reply in front of the last question; -1 if there is none. A reminder behind a result is no question. */
export function replyBeforeQuestion(parts: readonly Kinded[], end = parts.length): number {
  let isAsked = false;
  for (let index = end - 1; index >= 0; index--) {
    const part = parts[index] as Kinded;
    if (isAsked && isModelPart(part)) return index;
    if (part.kind === 'user' || part.kind === 'result') isAsked = part.kind === 'user';
  }
  return -1;
}

/** NaN stands for unknown, since it carries through a sum. Media and encrypted reasoning count as nothing. */
export function tokensOf(part: Part, count: CountTokens): number {
  if (part.kind === 'unreadable' || isEncrypted(part)) return Number.NaN;
  const name = part.kind === 'tool_call' && part.toolName ? count(part.toolName) : 0;
  const text = withoutBase64(part.text);
  return name + (text === '' ? 0 : count(text));
}

const isUnsized = (part: Part): boolean =>
  isUnread(part) ||
  part.kind === 'media' ||
  (part.kind === 'reasoning' && part.text === '') ||
  (Boolean(part.blob) && part.kind !== 'summary') ||
  withoutBase64(part.text) !== part.text;

function isStored({ part, item }: SeenPart): boolean {
  // Reasoning that carries its ciphertext is not looked up on the server.
  const id = part.blob ? '' : (part.storedId ?? item.id ?? '');
  // Anthropic's messages have such ids too, but its reasoning has none of its own.
  return STORED_ID.test(id) && (part.kind === 'reasoning') === id.startsWith('rs_');
}

function sketchOf({ kind, part, item }: SeenPart): string {
  if (kind === 'result') return sketchResult(part.text) ?? '';
  if (kind === 'call') return sketchIdentifiers(part.text);
  return kind === 'user' && !item.isNote ? sketchIdentifiers(withoutInjected(part.text)) : '';
}

/** `known` is what only the history can tell of it. */
export function digestOf(seen: SeenPart, count: CountTokens, known: Partial<PartDigest> = {}): PartDigest {
  const { part } = seen;
  return {
    hash: seen.hash,
    kind: seen.kind,
    itemType: knownTypeOf(seen.item),
    callId: seen.callId,
    marks: known.marks ?? seen.marks,
    length: seen.length,
    tokens: tokensOf(part, count),
    seenAt: known.seenAt ?? Number.NaN,
    startsItem: seen.startsItem,
    isSettled: known.isSettled ?? false,
    isInserted: known.isInserted ?? false,
    isUnsent: known.isUnsent ?? false,
    isShortened: known.isShortened ?? false,
    isSummarized: known.isSummarized ?? false,
    holdsMedia: holdsMedia(part),
    isUnsized: isUnsized(part),
    isUnread: isUnread(part),
    isStored: isStored(seen),
    // What the model no longer had cannot be lost again.
    sketch: known.isUnsent ? '' : sketchOf(seen),
  };
}
