// A request whose body is seen only as it is sent, so that its call begins when that has ended.

import type { Endpoint } from '../../src/formats/wire/index.js';
import { guard, inThisContext, type Reporter } from '../../src/observer/index.js';
import { BodyBytes, type Decompress, isCompressed, MAX_BODY_BYTES } from './body-bytes.js';
import { beginWireCall, type WireCall, type WireLayer } from './wire-call.js';

/** What every transport needs. */
export interface WireKit {
  readonly reporter: Reporter;
  readonly decompress: Decompress;
}

export interface WireTarget {
  readonly endpoint: Endpoint;
  readonly layer: WireLayer;
  /** The request's `Content-Encoding`. */
  readonly encoding: string | undefined;
}

export function textOf(bytes: Uint8Array | undefined, encoding: string | undefined, { decompress }: WireKit): string {
  return new TextDecoder().decode(bytes && isCompressed(encoding) ? decompress(bytes, encoding) : bytes);
}

export class Upload {
  /** Once the whole body has been sent, if it was a model's request. */
  call: WireCall | undefined;
  readonly #bytes = new BodyBytes();
  /** A body that is one text need not be encoded, only to be decoded again. */
  #text: string | undefined;
  #begin: (() => void) | undefined;

  /** Make it in the async context of the request, which its socket does not have. */
  constructor(kit: WireKit, { endpoint, layer, encoding }: WireTarget) {
    this.#begin = inThisContext(() => {
      this.call = beginWireCall(
        kit.reporter,
        endpoint,
        layer,
        () => this.#text ?? textOf(this.#bytes.take(), encoding, kit),
      );
    });
  }

  add(chunk: Uint8Array | string): void {
    const pieces = this.#text === undefined ? [chunk] : [this.#text, chunk];
    const isAll = pieces.length === 1 && this.#bytes.isEmpty && chunk.length <= MAX_BODY_BYTES;
    this.#text = isAll && typeof chunk === 'string' ? chunk : undefined;
    if (this.#text !== undefined) return;
    for (const piece of pieces) this.#bytes.add(typeof piece === 'string' ? new TextEncoder().encode(piece) : piece);
  }

  end(): void {
    if (this.#begin) guard(this.#begin);
    this.drop();
  }

  drop(): void {
    this.#begin = this.#text = undefined;
    this.#bytes.take();
  }
}
