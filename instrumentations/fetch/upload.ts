// A request's body, until its call begins. That is after the send.

import type { Endpoint } from '../../src/formats/wire/index.js';
import { guard, type Reporter, type Scope } from '../../src/observer/index.js';
import { BodyBytes, type Decompress, isCompressed, MAX_BODY_BYTES } from './body-bytes.js';
import { sentBytes, sentText } from './sent-body.js';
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

const TOO_LARGE = `A model request of over ${MAX_BODY_BYTES / 2 ** 20} MB was not read, so what it forgot goes unreported. Only a body that the app gives as one string, with no proxy, has no limit.`;

export class Upload {
  /** What takes the request may itself call a model's client, as a gateway in the process does. */
  readonly scope: Scope;
  #call: WireCall | undefined;
  #isClosed = false;
  readonly #reporter: Reporter;
  readonly #bytes = new BodyBytes();
  /** A body that is one text is not copied, and so has no limit. */
  #text: string | undefined;
  #begin: (() => void) | undefined;

  /** Make it in the async context of the request, which its socket does not have. */
  constructor({ reporter, decompress }: WireKit, { endpoint, layer, encoding }: WireTarget) {
    this.#reporter = reporter;
    this.scope = reporter.scopePutOff(() => {
      if (!this.#isClosed) reporter.catchUp();
      return this.#call?.scope;
    });
    this.#begin = reporter.afterSend(() => {
      const [text, bytes] = [this.#text, this.#bytes.take()];
      this.#text = undefined;
      if (!bytes) reporter.cannotInstrument(TOO_LARGE);
      const plain = bytes && text === undefined && isCompressed(encoding) ? decompress(bytes, encoding) : bytes;
      const body = text === undefined ? plain && sentBytes(plain) : sentText(text);
      this.#call = body && beginWireCall(reporter, endpoint, layer, body);
    });
  }

  add(chunk: Uint8Array | string): void {
    if (!this.#begin) return;
    if (this.#text !== undefined) this.#bytes.add(this.#text);
    const mayBeAll = typeof chunk === 'string' && this.#bytes.isEmpty;
    this.#text = mayBeAll ? chunk : undefined;
    if (!mayBeAll) this.#bytes.add(chunk);
  }

  end(): void {
    guard(() => this.#begin?.());
    this.#begin = undefined;
  }

  /** No more of it will be sent. Gives its call, once, if it was whole and a model's request. */
  close(): WireCall | undefined {
    this.#reporter.catchUp();
    this.#isClosed = true;
    const call = this.#call;
    this.#begin = this.#text = this.#call = undefined;
    this.#bytes.take();
    return call;
  }
}
