/** Of a longer body, in either direction, nothing is kept. */
export const MAX_BODY_BYTES = 32 * 2 ** 20;

/** Undoes a `Content-Encoding`, as far as the bytes go. It gives nothing for an unknown one, or past the limit. */
export type Decompress = (bytes: Uint8Array, encoding: string) => Uint8Array | undefined;

export const isCompressed = (encoding: string | undefined): encoding is string =>
  Boolean(encoding) && encoding !== 'identity';

/** The chunks of one body, until it is whole. They are copied, since a sender may use its buffer again. */
export class BodyBytes {
  #chunks: Uint8Array[] | undefined = [];
  #length = 0;

  add(chunk: Uint8Array | string): void {
    if (!this.#chunks) return;
    const bytes = typeof chunk === 'string' ? new TextEncoder().encode(chunk) : chunk;
    this.#length += bytes.length;
    if (this.#length > MAX_BODY_BYTES) this.#chunks = undefined;
    else this.#chunks.push(bytes === chunk ? new Uint8Array(bytes) : bytes);
  }

  get isEmpty(): boolean {
    return this.#length === 0 && this.#chunks !== undefined;
  }

  /** Gives them once, unless they passed the limit. */
  take(): Uint8Array | undefined {
    const chunks = this.#chunks;
    this.#chunks = undefined;
    if (!chunks || chunks.length === 1) return chunks?.[0];
    const bytes = new Uint8Array(this.#length);
    let offset = 0;
    for (const chunk of chunks) {
      bytes.set(chunk, offset);
      offset += chunk.length;
    }
    return bytes;
  }
}
