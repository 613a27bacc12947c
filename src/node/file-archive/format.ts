import { createReadStream } from 'node:fs';
import { defined } from '../../base/defined.js';
import { isFields } from '../../base/values.js';
import type { ArchivedItem, ArchiveEntry } from '../../model/archive.js';
import { unlessMissing } from './layout.js';

// docs/archive.md describes the format. Every later release must read version 1.
export const FORMAT = 'otel-compaction-archive';
export const VERSION = 1;

const NEWLINE = 0x0a;

export type Header = Omit<ArchiveEntry, 'items'> & {
  readonly itemCount: number;
  /** Its `appName` is certain to be an app's. */
  readonly isApp?: true;
  /** The folders of the conversations whose it may be, where it has no owner for that reason. */
  readonly possibleOwners?: readonly unknown[];
};

async function* linesOf(path: string): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end)]);
      pieces = [];
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
  }
  yield Buffer.concat(pieces);
}

/** Each line that is not blank, with its number. The decoder drops a byte order mark. */
async function* valuesOf(path: string): AsyncGenerator<[unknown, number]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let number = 0;
  for await (const line of linesOf(path)) {
    number++;
    let value: unknown;
    try {
      const text = decoder.decode(line);
      if (text.trim() === '') continue;
      value = JSON.parse(text);
    } catch {
      // The parser's own message quotes the conversation.
      throw new Error(`it is damaged: line ${number} is not one whole JSON value in UTF-8`);
    }
    yield [value, number];
  }
}

function headerOf(value: unknown): Header {
  if (!isFields(value) || value.format !== FORMAT) throw new Error('it is damaged: it does not begin with a header');
  const { version, compactionId, conversationId, userId, appName, archivedAt, itemCount, truncated } = value;
  if (typeof version === 'number' && version > VERSION)
    throw new Error(`it has format version ${version} and this release reads ${VERSION}: upgrade otel-compaction`);
  const isValid =
    version === VERSION &&
    typeof compactionId === 'string' &&
    [conversationId, userId, appName].every((id) => id === undefined || typeof id === 'string') &&
    Number.isFinite(archivedAt) &&
    Number.isInteger(itemCount);
  if (!isValid) throw new Error('it is damaged: a field of its header is missing or wrong');
  const possibleOwners = Array.isArray(value.possibleOwners) ? value.possibleOwners : undefined;
  const scope = { conversationId, userId, appName, possibleOwners, isApp: value.isApp === true || undefined };
  return defined({ compactionId, ...scope, archivedAt, itemCount, truncated: truncated ? true : undefined }) as Header;
}

function itemOf(value: unknown, line: number): ArchivedItem {
  const { fate, type, item, truncated } = isFields(value) ? value : ({} as Record<string, unknown>);
  if ((fate !== 'removed' && fate !== 'modified') || typeof type !== 'string' || item === undefined)
    throw new Error(`it is damaged: line ${line} is not an archived item`);
  return defined({ fate, type, item, truncated: truncated ? true : undefined }) as ArchivedItem;
}

/** A file that is not there is no fault. Any other error gets the file's name. */
async function naming<Result>(path: string, reading: Promise<Result>): Promise<Result | undefined> {
  try {
    return await reading.catch(unlessMissing);
  } catch (cause) {
    throw new Error(`Cannot read the archive file ${path}: ${(cause as Error).message}`, { cause });
  }
}

const EMPTY = 'it is damaged: it is empty';

async function firstOf(path: string): Promise<Header> {
  for await (const [value] of valuesOf(path)) return headerOf(value);
  throw new Error(EMPTY);
}

async function wholeOf(path: string): Promise<ArchiveEntry> {
  let header: Header | undefined;
  const items: ArchivedItem[] = [];
  for await (const [value, line] of valuesOf(path)) {
    if (header) items.push(itemOf(value, line));
    else header = headerOf(value);
  }
  if (!header) throw new Error(EMPTY);
  const { itemCount, isApp: _, possibleOwners: __, ...facts } = header;
  if (items.length !== itemCount) throw new Error(`it is damaged: it has ${items.length} of ${itemCount} items`);
  return { ...facts, items };
}

export const readHeader = (path: string): Promise<Header | undefined> => naming(path, firstOf(path));

export const readEntry = (path: string): Promise<ArchiveEntry | undefined> => naming(path, wholeOf(path));
