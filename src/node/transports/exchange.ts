import { BodyBytes, isCompressed } from '../../../instrumentations/fetch/body-bytes.js';
import { Upload, type WireKit } from '../../../instrumentations/fetch/upload.js';
import type { BodyObserver } from '../../../instrumentations/fetch/watch-body.js';
import { readerOf } from '../../../instrumentations/fetch/watch-response.js';
import { isWanted } from '../../../instrumentations/fetch/wire-call.js';
import { guard } from '../../base/guard.js';
import { type Endpoint, endpointOf, type HeaderReader } from '../../formats/wire/index.js';

/** One HTTP request and its response, as their bytes pass a socket. No method throws, and each end may be told twice. */
export class Exchange {
  readonly #kit: WireKit;
  readonly #endpoint: Endpoint;
  readonly #upload: Upload;
  #hasResponded = false;
  #reader: BodyObserver | undefined;
  #compressed: { readonly bytes: BodyBytes; readonly encoding: string } | undefined;

  private constructor(kit: WireKit, endpoint: Endpoint, encoding: string | undefined) {
    this.#kit = kit;
    this.#endpoint = endpoint;
    this.#upload = new Upload(kit, { endpoint, layer: 'socket', encoding });
  }

  /** Nothing for a request that is not to a model, or that a layer further out has read. */
  static of(kit: WireKit, method: unknown, url: string, header: HeaderReader): Exchange | undefined {
    const endpoint = method === 'POST' ? endpointOf(url, header) : undefined;
    return endpoint && isWanted(kit.reporter, 'socket', endpoint.provider)
      ? new Exchange(kit, endpoint, header('content-encoding'))
      : undefined;
  }

  sent(chunk: Uint8Array | string): void {
    guard(() => this.#upload.add(chunk));
  }

  sentAll(): void {
    this.#upload.end();
  }

  responded(status: number, encoding: string | undefined): void {
    if (status < 200 || this.#hasResponded) return;
    this.#hasResponded = true;
    const call = this.#upload.close();
    this.#reader = call && guard(() => readerOf(status, this.#endpoint.format, call));
    if (this.#reader && isCompressed(encoding)) this.#compressed = { bytes: new BodyBytes(), encoding };
  }

  received(chunk: Uint8Array): void {
    guard(() => (this.#compressed ? this.#compressed.bytes.add(chunk) : this.#reader?.read(chunk)));
  }

  /** `left`: the client went away. `failed`: the connection broke. */
  end(how: 'ended' | 'left' | 'failed'): void {
    const [reader, compressed] = [this.#reader, this.#compressed];
    const unanswered = this.#hasResponded ? undefined : this.#upload.close();
    this.#reader = this.#compressed = undefined;
    this.#hasResponded = true;
    guard(() => {
      unanswered?.ended('failed');
      const packed = compressed?.bytes.take();
      const bytes = packed && compressed && this.#kit.decompress(packed, compressed.encoding);
      if (bytes) reader?.read(bytes);
      reader?.[compressed && !bytes ? 'left' : how]();
    });
  }
}
