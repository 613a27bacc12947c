// An entry is the file `<dir>/archive/<conversation>-<owner>/<compaction>.jsonl`, all three hashed. It appears only once
// it is whole, so several processes can share a folder. It is JSON Lines in UTF-8, with bytes as base64: a `Header` with
// `format` and `version`, then a `StoredItem` on each line, in the order of the history.
//
//   {"format":"otel-compaction-archive","version":2,"compactionId":"5f0c…","archivedAt":1767225600.25,"itemCount":1}
//   {"fate":"removed","type":"user_message","item":{"role":"user","content":"No stairs, please."}}
//
// Beside it, `<compaction>.kept` has the same layout, with the fate `kept` and each item as text. The next compaction of
// that history takes these items over, so as a rule only the newest entry has such a file. Where it was never written,
// as after a crash, the context is short of `keptCount`, and unknown.
//
// Version 1 has no `.kept` file, and its header only the ids, `archivedAt`, `itemCount` and `truncated`.

import { defined } from '../../base/defined.js';
import { fieldsOf, isFields } from '../../base/values.js';
import type { ArchivedItem, ArchiveEntry, ContextItem } from '../../model/archive.js';
import { type ArchiveFile, StorageError, unlessMissing } from './storage.js';

// Every later release must read versions 1 and 2.
export const FORMAT = 'otel-compaction-archive';
export const VERSION = 2;

const NEWLINE = 0x0a;

export type Header = Omit<ArchiveEntry, 'items'> & {
  /** Its span has the ref that leaves out the user. */
  readonly hasShortRef?: true;
  /** A file with any other number of items is damaged. */
  readonly itemCount: number;
  /** Its `appName` is certain to be an app's. */
  readonly isApp?: true;
  /** Only from releases 0.2 and 0.3: the folders of the conversations whose it may be. It is deleted with any of them. */
  readonly possibleOwners?: readonly unknown[];
  /** How many items the context was left with, if that is known. */
  readonly keptCount?: number;
  /** That context also held something that cannot be read. */
  readonly isPartial?: true;
};

/** A line of an entry's file, or of the file with what its compaction kept. */
export interface StoredItem extends Omit<ArchivedItem, 'fate' | 'type'> {
  readonly fate: ArchivedItem['fate'] | 'kept';
  readonly type: ContextItem['type'];
  /** How many of the compactions before this one, going by `previousId`, left it in the context. */
  readonly survived?: number | undefined;
}

export interface StoredFile {
  readonly header: Omit<Header, 'itemCount'>;
  readonly items: readonly StoredItem[];
}

/** It drops a byte order mark. */
const decoder = new TextDecoder('utf-8', { fatal: true });

/** Visits the value of each line that is not blank, until `visit` gives true. */
async function readValues(
  chunks: AsyncIterable<Uint8Array>,
  visit: (value: unknown, line: number, text: string) => boolean,
): Promise<void> {
  let pieces: Uint8Array[] = [];
  let number = 0;
  const endLine = (last: Uint8Array): boolean => {
    const bytes = pieces.length > 0 ? Buffer.concat([...pieces, last]) : last;
    pieces = [];
    number++;
    let text: string;
    let value: unknown;
    try {
      text = decoder.decode(bytes);
      if (text.trim() === '') return false;
      value = JSON.parse(text);
    } catch {
      // The parser's own message quotes the conversation.
      throw new Error(`it is damaged: line ${number} is not one whole JSON value in UTF-8`);
    }
    return visit(value, number, text);
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; start = end + 1, end = chunk.indexOf(NEWLINE, start))
      if (endLine(chunk.subarray(start, end))) return;
    pieces.push(chunk.subarray(start));
  }
  endLine(new Uint8Array());
}

function headerOf(value: unknown): Header {
  if (!isFields(value) || value.format !== FORMAT) throw new Error('it is damaged: it does not begin with a header');
  const { version, compactionId, conversationId, userId, appName, archivedAt, itemCount, truncated } = value;
  if (typeof version === 'number' && version > VERSION)
    throw new Error(`it has format version ${version} and this release reads ${VERSION}: upgrade otel-compaction`);
  const isValid =
    (version === 1 || version === VERSION) &&
    typeof compactionId === 'string' &&
    [conversationId, userId, appName].every((id) => id === undefined || typeof id === 'string') &&
    Number.isFinite(archivedAt) &&
    Number.isInteger(itemCount) &&
    OPTIONAL_FIELDS.every(([name, isValid]) => value[name] === undefined || isValid(value[name]));
  if (!isValid) throw new Error('it is damaged: a field of its header is missing or wrong');
  const possibleOwners = Array.isArray(value.possibleOwners) ? value.possibleOwners : undefined;
  const scope = {
    conversationId,
    userId,
    appName,
    possibleOwners,
    isApp: value.isApp === true || undefined,
    hasShortRef: value.hasShortRef === true || undefined,
  };
  const facts = { compactionId, ...scope, archivedAt, itemCount, truncated: truncated ? true : undefined };
  return defined({ ...facts, ...detailsIn(value), keptCount: value.keptCount, isPartial: value.isPartial }) as Header;
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isText = (value: unknown): value is string => typeof value === 'string';
const isTrue = (value: unknown): boolean => value === true;
const isListOf =
  (isEach: (value: unknown) => boolean) =>
  (value: unknown): boolean =>
    Array.isArray(value) && value.every(isEach);

/** The fields of an entry that version 2 added. All are optional. */
const DETAILS = {
  previousId: isText,
  sourceId: isText,
  agent: isText,
  project: isText,
  summary: isText,
  added: isListOf(isText),
  unsummarized: isListOf(isCount),
  lostPins: isListOf(isText),
  lostIdentifiers: isListOf(isText),
  unapplied: isTrue,
};

const DETAIL_NAMES = Object.keys(DETAILS) as (keyof typeof DETAILS)[];

/** Whatever else a caller or a file has put beside them is left out. */
export const detailsIn = (fields: Partial<Record<keyof typeof DETAILS, unknown>>): object =>
  Object.fromEntries(DETAIL_NAMES.map((name) => [name, fields[name]]));

/** With what version 2 says of the context that was left. */
const OPTIONAL_FIELDS = Object.entries({ ...DETAILS, keptCount: isCount, isPartial: isTrue });

function itemOf(value: unknown, line: number, fates: readonly unknown[]): StoredItem {
  const { fate, type, item, truncated, survived } = fieldsOf(value);
  if (!fates.includes(fate) || !isCount(survived ?? 0) || typeof type !== 'string' || item === undefined)
    throw new Error(`it is damaged: line ${line} is not an archived item`);
  return defined({ fate, type, item, truncated: truncated ? true : undefined, survived }) as StoredItem;
}

/** A file that is not there is no fault. Any other error gets the file's name. */
async function naming<Result>(file: ArchiveFile, reading: Promise<Result>): Promise<Result | undefined> {
  try {
    return await reading.catch(unlessMissing);
  } catch (cause) {
    if (cause instanceof StorageError) throw cause;
    throw new Error(`Cannot read the archive file ${file.location}: ${(cause as Error).message}`, { cause });
  }
}

/** With no `fates`, it reads the header alone. It checks every item, and gives those whose lines are wanted. */
async function fileOf(
  file: ArchiveFile,
  fates?: readonly StoredItem['fate'][],
  isWanted?: (line: string) => boolean,
): Promise<StoredFile & { header: Header }> {
  let header = undefined as Header | undefined;
  let count = 0;
  const items: StoredItem[] = [];
  await readValues(fates ? file.read() : file.read('header'), (value, line, text) => {
    if (header && fates) {
      const item = itemOf(value, line, fates);
      count++;
      if (isWanted?.(text) !== false) items.push(item);
    } else header = headerOf(value);
    return !fates;
  });
  if (!header) throw new Error('it is damaged: it is empty');
  const { itemCount } = header;
  if (fates && count !== itemCount) throw new Error(`it is damaged: it has ${count} of ${itemCount} items`);
  return { header, items };
}

export const readHeader = async (file: ArchiveFile): Promise<Header | undefined> =>
  (await naming(file, fileOf(file)))?.header;

export const readStored = (file: ArchiveFile, isWanted?: (line: string) => boolean): Promise<StoredFile | undefined> =>
  naming(file, fileOf(file, ['removed', 'modified'], isWanted));

export const readKept = (file: ArchiveFile): Promise<StoredFile | undefined> => naming(file, fileOf(file, ['kept']));

export async function readEntry(
  file: ArchiveFile,
  isWanted?: (line: string) => boolean,
): Promise<ArchiveEntry | undefined> {
  const stored = await readStored(file, isWanted);
  if (!stored) return undefined;
  const { itemCount, isApp, hasShortRef, possibleOwners, keptCount, isPartial, ...facts } = stored.header as Header;
  return { ...facts, items: stored.items.map(({ survived, ...item }) => item as ArchivedItem) };
}
