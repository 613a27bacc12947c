import { FORMAT, type StoredFile, type StoredItem, VERSION } from './format.js';
import { pacer } from './pace.js';
import { wordsOf } from './words.js';

/** The start of the item's words, as a JSON string of at most `bytes`, quotes apart. */
function beginningOf(item: unknown, bytes: number): string {
  let text = '';
  for (const words of wordsOf(item)) {
    if (text.length >= bytes) break;
    text += (text && '\n') + words.slice(0, bytes);
  }
  for (let length = Math.min(text.length, bytes); ; ) {
    const json = JSON.stringify(text.slice(0, length).replace(/[\ud800-\udbff]$/, ''));
    const size = Buffer.byteLength(json) - 2;
    if (size <= bytes) return json;
    length = Math.floor((length * bytes) / size);
  }
}

const lineOf = ({ fate, type, truncated, survived }: StoredItem, json: string): string =>
  `${JSON.stringify({ fate, type, truncated, survived }).slice(0, -1)},"item":${json}}\n`;

/** The lines of an entry's file. The smallest items are kept whole, and those that do not fit share what is left. */
export async function encode({ header, items }: StoredFile, maxBytes: number): Promise<string[]> {
  const pace = pacer();
  const rows: { archived: StoredItem; line: string; size: number }[] = [];
  for (const archived of items) {
    const json = JSON.stringify(archived.item) ?? 'null';
    rows.push({ archived, line: lineOf(archived, json), size: Buffer.byteLength(json) });
    await pace();
  }

  let room = maxBytes;
  const tooLarge: typeof rows = [];
  for (const row of rows.toSorted((one, other) => one.size - other.size)) {
    if (row.size <= room) room -= row.size;
    else tooLarge.push(row);
  }
  for (const row of tooLarge) {
    const share = Math.max(0, Math.floor(room / tooLarge.length) - 2);
    row.line = lineOf({ ...row.archived, truncated: true }, beginningOf(row.archived.item, share));
    await pace();
  }

  const truncated = header.truncated || tooLarge.length > 0 || items.some((item) => item.truncated) || undefined;
  const facts = { format: FORMAT, version: VERSION, ...header, itemCount: rows.length, truncated };
  return [`${JSON.stringify(facts)}\n`, ...rows.map(({ line }) => line)];
}
