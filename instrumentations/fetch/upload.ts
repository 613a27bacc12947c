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
    if (this.#text !== undefined) this.#bytes.add(this.#text);
    const mayBeAll = typeof chunk === 'string' && this.#bytes.isEmpty && chunk.length <= MAX_BODY_BYTES;
    this.#text = mayBeAll ? chunk : undefined;
    if (!mayBeAll) this.#bytes.add(chunk);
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
