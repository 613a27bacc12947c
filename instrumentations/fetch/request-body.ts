import { fieldsOf } from '../../src/observer/index.js';
import { MAX_BODY_BYTES } from './watch-response.js';

/** The text of a body that can be read without using it up, decoded only when it is asked for. */
export function textOf(body: unknown): (() => string) | undefined {
  if (typeof body === 'string') return () => body;
  const isBytes = ArrayBuffer.isView(body) || fieldsOf(body).constructor?.name === 'ArrayBuffer';
  return isBytes ? () => new TextDecoder().decode(body as Uint8Array) : undefined;
}

export interface BodyCopy {
  /** `undefined` if it could not be read whole. Never rejects. */
  readonly text: Promise<string | undefined>;
  /** A source is cancelled only when both of its copies are. */
  cancel(): void;
}

/** A `Request` shows its body only as a stream, which `fetch` is about to use up. */
export function copyBody(request: Request): BodyCopy | undefined {
  if (!request.body || request.bodyUsed || request.body.locked) return undefined;
  const reader = request.clone().body?.getReader();
  if (!reader) return undefined;
  let isCancelled = false;
  const cancel = (): void => {
    isCancelled = true;
    reader.cancel().catch(() => {});
  };
  const read = async (): Promise<string | undefined> => {
    const decoder = new TextDecoder();
    let text = '';
    while (text.length <= MAX_BODY_BYTES) {
      const { done, value } = await reader.read();
      if (done) return isCancelled ? undefined : text;
      text += decoder.decode(value, { stream: true });
    }
    return void cancel();
  };
  return { text: read().catch(() => void cancel()), cancel };
}
