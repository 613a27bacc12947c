// From items to the parts by which histories are compared.

import { holdsMedia, type Item, isEncrypted, knownTypeOf, type Part } from '../model/item.js';
import type { DigestKind, Hash, PartDigest } from '../model/manifest.js';
import { hashOfArguments } from './arguments-hash.js';
import { sketchIdentifiers } from './harm/identifier-loss.js';
import { sketchResult } from './harm/result-sketch.js';
import { storedIdOf } from './harm/tool-pairs.js';
import { hashOf, shortHash } from './hash.js';
import { openingOf } from './openings.js';
import { withoutBase64 } from './tokens/base64.js';

/** A part of a context that is at hand. */
export interface SeenPart {
  readonly hash: Hash;
  readonly kind: DigestKind;
  readonly part: Part;
  readonly item: Item;
  readonly startsItem: boolean;
}

export type CountTokens = (text: string) => number;

const SEEDS = { user: 1, assistant: 2, other: 3 } as const;
/** OpenAI's ids say what a reference stands for. */
const REFERENCE_KINDS: Readonly<Record<string, DigestKind>> = { msg: 'reply', rs: 'reasoning', cmp: 'summary' };

export const isModelPart = ({ kind }: Pick<PartDigest, 'kind'>): boolean => kind === 'reply' || kind === 'call';

export const isReference = (part: Part): boolean => part.kind === 'unreadable' && part.blob !== undefined;

export const hashOfReference = (id: string): Hash => hashOf(id, SEEDS.other);

/** Words are the same words whether or not they are known to be a summary. */
export const hashOfText = (text: string, { role }: Pick<Item, 'role'>): Hash =>
  hashOf(text.trim(), role === 'assistant' ? SEEDS.assistant : SEEDS.user);

/** A framework parses a call's arguments and writes them again, without the model's own spacing. */
function compactJson(text: string): string {
  if (text === '') return '{}';
  if (!/^\s*\{(?:\s|"[^"]*"\s*:\s)/.test(text)) return text;
  try {
    return JSON.stringify(JSON.parse(text));
  } catch {
    return text;
  }
}

function hashOfContent(part: Part, item: Item): Hash {
  const { kind, text, blob, id = '' } = part;
  if (kind === 'text' || (kind === 'summary' && text !== '')) return hashOfText(text, item);
  if (kind === 'tool_call') return hashOf(compactJson(text), hashOf(id, hashOf(part.toolName ?? '')));
  const seed = kind === 'tool_result' ? hashOf(id) : SEEDS.other;
  if (blob === undefined) return hashOf(text, seed);
  return hashOf(blob, text === '' ? seed : hashOf(text, seed));
}

/** One compaction reads its items several times. */
const longHashes = new WeakMap<Part, Hash>();
const LONG = 512;

export function hashOfPart(part: Part, item: Item): Hash {
  if (part.text.length < LONG) return hashOfContent(part, item);
  const hash = longHashes.get(part) ?? hashOfContent(part, item);
  longHashes.set(part, hash);
  return hash;
}

function kindOf(part: Part, { role }: Item): DigestKind {
  if (part.kind === 'text') return role === 'assistant' ? 'reply' : role === 'user' ? 'user' : 'other';
  if (part.kind === 'tool_call') return 'call';
  if (part.kind === 'tool_result') return 'result';
  if (part.kind !== 'unreadable') return part.kind;
  return part.blob === undefined ? 'other' : (REFERENCE_KINDS[part.blob.split('_', 1)[0] as string] ?? 'call');
}

/** Apps join the blocks of a reply, and a summary goes over the wire in one piece with its heading. */
function joinedParts({ role, parts }: Item): readonly Part[] {
  if (parts.length < 2) return parts;
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    const joins = last?.kind === 'text' && part.kind === (role === 'assistant' ? 'text' : 'summary');
    if (joins) joined[joined.length - 1] = { ...part, text: last.text + part.text };
    else joined.push(part);
  }
  return joined;
}

/** The parts of a context, without its instructions. `isReread`: these items are hashed elsewhere too. */
export function partsOf(items: readonly Item[], isReread = false): SeenPart[] {
  const seen: SeenPart[] = [];
  for (const item of items) {
    if (item.role === 'instruction') continue;
    let startsItem = true;
    for (const part of joinedParts(item)) {
      if (part.text === '' && !part.blob && (part.kind === 'text' || part.kind === 'summary' || part.kind === 'other'))
        continue;
      const hash = isReread ? hashOfPart(part, item) : hashOfContent(part, item);
      seen.push({ hash, kind: kindOf(part, item), part, item, startsItem });
      startsItem = false;
    }
  }
  return seen;
}

/** NaN stands for unknown, since it carries through a sum. Media and encrypted reasoning count as nothing. */
export function tokensOf(part: Part, count: CountTokens): number {
  if (part.kind === 'unreadable' || isEncrypted(part)) return Number.NaN;
  const name = part.kind === 'tool_call' && part.toolName ? count(part.toolName) : 0;
  const text = withoutBase64(part.text);
  return name + (text === '' ? 0 : count(text));
}

/** Gemini may give neither side an id, and then pairs them by name and order. */
export const callIdOf = ({ kind, id, toolName }: Part): number =>
  kind === 'tool_call' || kind === 'tool_result' ? shortHash(hashOf(id ?? toolName ?? '')) : 0;

export const lengthOf = ({ text, blob }: Part): number => text.length + (blob?.length ?? 0);

export function openingOfPart(part: Part): number {
  if (part.kind !== 'tool_call') return openingOf(part.text).opening;
  const hash = hashOfArguments(part);
  return hash === undefined ? 0 : shortHash(hash);
}

export function sketchOf({ kind, part, item }: SeenPart): string {
  if (kind === 'result') return sketchResult(part.text) ?? '';
  return (kind === 'user' && !item.isNote) || kind === 'call' ? sketchIdentifiers(part.text) : '';
}

export function digestOf(seen: SeenPart, count: CountTokens, known: Partial<PartDigest> = {}): PartDigest {
  const { hash, kind, part, item, startsItem } = seen;
  return {
    hash,
    kind,
    itemType: knownTypeOf(item),
    startsItem,
    callId: callIdOf(part),
    opening: openingOfPart(part),
    length: lengthOf(part),
    tokens: tokensOf(part, count),
    seenAt: known.seenAt ?? Number.NaN,
    isNew: known.isNew ?? false,
    isInserted: known.isInserted ?? false,
    isUnsent: known.isUnsent ?? false,
    isShortened: known.isShortened ?? false,
    holdsMedia: holdsMedia(part),
    isStored: storedIdOf(seen) !== undefined,
    sketch: sketchOf(seen),
  };
}
