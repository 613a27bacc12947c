import { pipeline } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createGunzip } from 'node:zlib';

type Bytes = AsyncIterable<Buffer>;

/** The first two bytes in hexadecimal, and the stream with them put back. */
async function peek(bytes: Bytes): Promise<[string, Bytes]> {
  const rest = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* whole(): Bytes {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [head.toString('hex', 0, 2), whole()];
}

export type Packing = 'plain' | 'gzip' | 'cut gzip';

async function* unzipped(bytes: Bytes, onPacking: (packing: Packing) => void): Bytes {
  onPacking('gzip');
  // An error of the pipeline also reaches the loop that reads it.
  const gunzip = pipeline(bytes, createGunzip(), () => {});
  try {
    yield* gunzip;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'Z_BUF_ERROR') throw error;
    onPacking('cut gzip');
    // The error overtakes what is still in the stream's buffer.
    for (let rest = gunzip.read(); rest; rest = gunzip.read()) yield rest;
  }
}

/** Unzipped, and in UTF-8. A gzip that was cut short gives what it holds. */
export async function* utf8Of(input: Bytes, onPacking: (packing: Packing) => void): Bytes {
  let [magic, bytes] = await peek(input);
  if (magic === '1f8b') [magic, bytes] = await peek(unzipped(bytes, onPacking));
  const wide = magic === 'fffe' && new StringDecoder('utf16le');
  for await (const chunk of bytes) yield wide ? Buffer.from(wide.write(chunk)) : chunk;
}

export async function* textOf(input: Bytes, onPacking: (packing: Packing) => void): AsyncGenerator<string> {
  // Not TextDecoder, whose strings take two bytes a character when it streams.
  const decoder = new StringDecoder();
  for await (const chunk of utf8Of(input, onPacking)) yield decoder.write(chunk);
}
