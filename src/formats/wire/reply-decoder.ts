import { parseJson } from '../../base/json.js';
import { fieldsOf } from '../../base/values.js';
import { type EditsMade, NO_EDITS } from '../provider-edits.js';
import { errorIn } from './errors.js';
import { awsEventStream, type Framing, jsonArray, serverSentEvents } from './framing.js';
import type { Outcome, WireFormat } from './wire-format.js';

/** Reads a reply from its bytes. */
export interface ReplyDecoder {
  /** Returns whether the reply is now whole. */
  add(bytes: Uint8Array): boolean;
  /** `hasEnded`: the body had no more bytes. Otherwise it was left early, or is whole already. */
  outcome(hasEnded: boolean): Outcome;
  /** What the provider has done to the context, by the bytes so far. */
  readonly edits: () => EditsMade;
  /** The error that the provider put in the body, if any. */
  error(): unknown;
}

/** White space, and the bytes of a byte order mark. */
const PADDING = new Set([0x09, 0x0a, 0x0d, 0x20, 0xef, 0xbb, 0xbf]);
const LINE_ENDS = new Uint8Array([0x0a, 0x0a]);

/** The first byte tells the framing more reliably than the content type, which proxies and compatible servers get wrong. */
export function replyDecoder(format: WireFormat): ReplyDecoder {
  let decoder: ReplyDecoder | undefined;
  return {
    add(bytes) {
      if (decoder) return decoder.add(bytes);
      const start = bytes.findIndex((byte) => !PADDING.has(byte));
      if (start < 0) return false;
      const first = String.fromCharCode(bytes[start] as number);
      if (first === '{' && !format.hasJsonLines) decoder = documentDecoder(format);
      else if (first === '[' || first === '{') decoder = streamDecoder(format, jsonArray());
      // An AWS event begins with its length in four bytes, and is shorter than 16 MB.
      else if (first === '\0') decoder = streamDecoder(format, awsEventStream());
      else decoder = streamDecoder(format, serverSentEvents(), LINE_ENDS);
      return decoder.add(bytes.subarray(start));
    },
    outcome: (hasEnded) => decoder?.outcome(hasEnded) ?? (hasEnded ? undefined : {}),
    edits: () => decoder?.edits() ?? NO_EDITS,
    error: () => decoder?.error(),
  };
}

function documentDecoder(format: WireFormat): ReplyDecoder {
  const decoder = new TextDecoder();
  let text = '';
  return {
    add(bytes) {
      text += decoder.decode(bytes, { stream: true });
      return false;
    },
    outcome(hasEnded) {
      const body = parseJson(text);
      if (body === undefined) return hasEnded ? 'failed' : undefined;
      return format.readReply(fieldsOf(body));
    },
    edits: () => format.editsIn?.(fieldsOf(parseJson(text))) ?? NO_EDITS,
    error: () => errorIn(parseJson(text)),
  };
}

/** `ending` completes a last event that the server did not. */
function streamDecoder(format: WireFormat, framing: Framing, ending?: Uint8Array): ReplyDecoder {
  const assembler = format.assembler();
  let error: unknown;
  const add = (bytes: Uint8Array): boolean =>
    framing(bytes).some((event) => {
      error ??= errorIn(event);
      return event === 'done' || assembler.add(event);
    });
  return {
    add,
    outcome(hasEnded) {
      if (hasEnded && ending) add(ending);
      return assembler.outcome();
    },
    edits: () => assembler.edits?.() ?? NO_EDITS,
    error: () => error,
  };
}
