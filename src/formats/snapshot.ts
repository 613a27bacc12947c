// A list as it was before the app's or an SDK's code had a chance to edit it in place. No text is read or copied.

import { type Fields, isFields, listOf } from '../base/values.js';

/** A message, its content, a part, a tool's output, and the value of that. */
export const WHOLE_MESSAGE = 5;

export class Snapshot<Entry> {
  readonly #originals: readonly Entry[];
  readonly #copies: readonly unknown[];
  readonly #depth: number;

  /** `depth` is how far into an entry an edit is noticed: 1 for its own fields. None is between the `unwatched` places. */
  constructor(entries: readonly Entry[], depth = WHOLE_MESSAGE, [from, to] = [0, 0]) {
    this.#originals = [...entries];
    this.#copies = entries.map((entry, index) =>
      (index < from || index >= to) && isFields(entry) ? copyFields(entry, depth) : entry,
    );
    this.#depth = depth;
  }

  /** Whether all the entries are still there, in order, whatever was added between or inside them. */
  isKeptIn(list: readonly unknown[]): boolean {
    const copies = this.#copies;
    let found = 0;
    for (const entry of list) if (found < copies.length && isIntact(copies[found], entry, this.#depth)) found++;
    return found === copies.length;
  }

  /** The entries as they were: each one itself, or a copy if it has been edited since. */
  restore(): { entries: Entry[]; wereEdited: boolean } {
    let wereEdited = false;
    const entries = this.#originals.map((entry, index) => {
      const copy = this.#copies[index];
      if (copy === entry || isIntact(copy, entry, this.#depth)) return entry;
      wereEdited = true;
      return withClassOf(entry, { ...(copy as Fields) });
    });
    return { entries, wereEdited };
  }
}

/** A list of messages, or instructions, to be read later as they are now. */
export const asItIsNow = <Content>(content: Content): Content =>
  (Array.isArray(content) ? content.map(copyOfMessage) : copyOfMessage(content)) as Content;

function copyOfMessage(message: unknown): unknown {
  try {
    // LangChain's messages are of classes.
    const isOfClass = isFields(message) && !isPlain(message) && !Array.isArray(message);
    return isOfClass ? withClassOf(message, copyFields(message, WHOLE_MESSAGE)) : copyOf(message, WHOLE_MESSAGE);
  } catch {
    // A getter of the app's has thrown. Its reader will find the same.
    return message;
  }
}

/** With its class, a copy turns into JSON as the original did. */
const withClassOf = <Entry>(original: Entry, copy: Fields): Entry =>
  Object.setPrototypeOf(copy, Object.getPrototypeOf(original));

const isPlain = (value: unknown): value is Fields => isFields(value) && value.constructor?.name === 'Object';

function copyOf(value: unknown, depth: number): unknown {
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((entry) => copyOf(entry, depth - 1));
  return isPlain(value) ? copyFields(value, depth) : value;
}

function copyFields(fields: Fields, depth: number): Fields {
  const copy = { ...fields };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key], depth - 1);
  return copy;
}

/** Whether a value still holds all that its copy does. Provider options, such as cache marks, are no content. */
function isIntact(old: unknown, current: unknown, depth: number): boolean {
  if (Object.is(old, current)) return true;
  if (depth === 0) return false;
  if (Array.isArray(old)) return old.every((entry, index) => isIntact(entry, listOf(current)[index], depth - 1));
  if (!isPlain(old) || !isFields(current)) return false;
  for (const key in old) if (key !== 'providerOptions' && !isIntact(old[key], current[key], depth - 1)) return false;
  return true;
}
