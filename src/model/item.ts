import type { CompactionItemType } from '../semconv.js';

/** `instruction` is a system or developer message, which is no item unless it holds a summary. */
export type Role = 'user' | 'assistant' | 'tool' | 'instruction' | 'unknown';

/** `media` is an image, a file or a sound. `unreadable` makes the size of its context unknown. */
export type PartKind =
  'text' | 'reasoning' | 'tool_call' | 'tool_result' | 'summary' | 'media' | 'other' | 'unreadable';

export interface Part {
  readonly kind: PartKind;
  /** What the model reads: the words, a call's arguments, a result. */
  readonly text: string;
  /** Of a summary that an agent has wrapped in words of its own: the summariser's. */
  readonly written?: string | undefined;
  /** Ciphertext, base64 or a file's address. It tells parts apart and is never sized or shown. */
  readonly blob?: string | undefined;
  /** Pairs a tool call with its result. On a summary, the provider's id for it. */
  readonly id?: string | undefined;
  /** On a result, only where there is no id to pair it by. */
  readonly toolName?: string | undefined;
  /** The provider's id for it, where that is not the item's. */
  readonly storedId?: string | undefined;
  /** Its shape is none that we know, and `text` is its JSON. */
  readonly isUnknown?: boolean | undefined;
}

/** Epoch milliseconds. A bound that was never seen is absent. */
export interface TimeRange {
  readonly start?: number | undefined;
  readonly end?: number | undefined;
}

/** One entry of the list that an SDK sends to the model, in no SDK's shape. */
export interface Item {
  readonly role: Role;
  readonly parts: readonly Part[];
  /** It is sent as the user's, who did not write it. */
  readonly isNote?: boolean | undefined;
  /** The SDK's own entry. */
  readonly source: unknown;
  /** Where the SDK rewords an entry for the model: the entry in its own words, which a summariser may be shown. */
  readonly original?: Item | undefined;
  readonly id?: string | undefined;
  /** The ids of its requests for approval, where those are no parts but their answers are. */
  readonly approvals?: readonly string[] | undefined;
  /** When it was made, if it says so; for a summary, the range that it is known to cover. */
  readonly time?: TimeRange | undefined;
}

/** Reads one of an SDK's entries; `undefined` for an entry that the model is not sent. */
export type ItemReader<Entry = unknown> = (entry: Entry) => Item | undefined;

export const holds = (item: Item, kind: PartKind): boolean => item.parts.some((part) => part.kind === kind);

/** All its text, a part to a line. */
export const wholeText = (item: Item): string => item.parts.map((part) => part.text).join('\n');

export const isEncrypted = (part: Part): boolean => part.kind === 'summary' && part.text === '' && Boolean(part.blob);

export const isUnread = (part: Part): boolean => part.isUnknown === true || part.kind === 'unreadable';

/** What we cannot read may hold anything. */
export const isOpaque = (items: readonly Item[]): boolean =>
  items.some((item) => item.parts.some((part) => isEncrypted(part) || part.kind === 'unreadable'));

export const holdsMedia = ({ kind, blob }: Part): boolean =>
  kind === 'media' || (kind === 'tool_result' && Boolean(blob));

/** Whether `itemType` is sure. A part that we cannot read may be a call or a result, and bare text may be anyone's. */
export const hasKnownType = (item: Item): boolean =>
  holds(item, 'summary') ||
  holds(item, 'tool_result') ||
  holds(item, 'tool_call') ||
  !(item.parts.some(isUnread) || (item.role === 'unknown' && holds(item, 'text')));

/** An item is typed by its weightiest part. */
export function itemType(item: Item): CompactionItemType {
  if (holds(item, 'summary')) return 'summary';
  if (holds(item, 'tool_result')) return 'tool_result';
  if (holds(item, 'tool_call')) return 'tool_call';
  if (holds(item, 'reasoning') && !holds(item, 'text')) return 'reasoning';
  if (item.role === 'user') return item.isNote ? 'other' : 'user_message';
  return item.role === 'assistant' ? 'assistant_message' : 'other';
}

/** The same item, with its text understood as a summary. */
export function asSummary(item: Item): Item {
  if (holds(item, 'summary')) return item;
  const parts = item.parts.map((part): Part => (part.kind === 'text' ? { ...part, kind: 'summary' } : part));
  return { ...item, parts: holds(item, 'text') ? parts : [...parts, { kind: 'summary', text: '' }] };
}

export const knownTypeOf = (item: Item): CompactionItemType | undefined =>
  hasKnownType(item) ? itemType(item) : undefined;

/** What the summariser wrote. */
export const summaryText = ({ parts }: Item): string =>
  parts.flatMap((part) => (part.kind === 'summary' ? (part.written ?? part.text) : [])).join('\n');

/** Entries in a row. A later history that has the same ones may be given this very object, and then spares reading them. */
export interface Stretch {
  readonly length: number;
  /** The hash of their text, where they are known by that. */
  readonly key?: number | undefined;
  /** What the engine has noted of them. With a key, that holds no content. */
  notes?: unknown;
}

/** A list of an SDK's entries that is read only where it is looked at. */
export interface History {
  readonly length: number;
  at(index: number): Item | undefined;
  /** All its entries, in order. */
  readonly stretches?: readonly Stretch[] | undefined;
}

/** Some of a context. Its items may be costly to read, so what is learnt of them is remembered under its key. */
export interface Passage {
  /** Those with one key say the same. One that is opaque has none. */
  readonly key?: number | undefined;
  items(): readonly Item[];
}

export const asPassages = (items: readonly Item[]): Passage[] => [{ items: () => items }];

export const hasOpaquePassage = (context: readonly Passage[]): boolean =>
  context.some((passage) => passage.key === undefined && isOpaque(passage.items()));

export const allItemsOf = (context: readonly Passage[]): Item[] => context.flatMap((passage) => passage.items());
