// Anthropic's Messages, also as Vertex AI and Bedrock serve it.

import { parseJson } from '../../base/json.js';
import { type Fields, fieldsOf, listOf, stringOf } from '../../base/values.js';
import { iterationsOf, readBlocks, readClearings, readEdits, withCosts } from '../anthropic-edits.js';
import { historyOf } from '../history.js';
import { type EditsMade, summariesIn } from '../provider-edits.js';
import { readEnding } from '../read-ending.js';
import { readUsage } from '../read-usage.js';
import { type Outcome, type StreamAssembler, toolInput, toolNames, type WireFormat } from './wire-format.js';

const blocksOf = (message: unknown): readonly unknown[] => listOf(fieldsOf(message).content);

const isCompaction = (block: unknown): boolean => fieldsOf(block).type === 'compaction';

/** A compaction block without content is one that failed, and the server ignores it. */
const isSummary = (block: unknown): boolean => isCompaction(block) && Boolean(fieldsOf(block).content);

export const anthropicMessages: WireFormat = {
  // Vertex AI counts tokens at a model of that name.
  path: /\/messages\/?$|\/models?\/(?!count-tokens:)([^/]+)(?::rawPredict|:streamRawPredict|\/invoke|\/invoke-with-response-stream)$/,
  listField: 'messages',

  readRequest({ model, anthropic_version: version, messages, system, tools, thread }) {
    if (!Array.isArray(messages) || typeof (model ?? version) !== 'string') return undefined;
    const follows = stringOf(fieldsOf(thread).previous_message_id);
    const request = { model: stringOf(model), instructions: system, tools: toolNames(listOf(tools)), follows };
    // The model reads from the last summary on.
    const start = messages.findLastIndex((message) => blocksOf(message).some(isSummary));
    if (start < 0) return { ...request, history: follows === undefined ? historyOf(messages) : undefined };

    const blocks = blocksOf(messages[start]);
    const kept = blocks.slice(blocks.findLastIndex(isSummary));
    return {
      ...request,
      history: historyOf([{ role: fieldsOf(messages[start]).role, content: kept }, ...messages.slice(start + 1)]),
      summary: readBlocks(kept.slice(0, 1))[0],
    };
  },

  editsAllowedIn: (request) => readEdits(fieldsOf(request.context_management).edits),
  readReply,
  editsIn,
  assembler: () => new StreamedMessage(),
};

function readReply({ type, role, id, model, content, usage, stop_reason: reason }: Fields): Outcome {
  if (type === 'error') return 'failed';
  if (!Array.isArray(content) || (type !== 'message' && role !== 'assistant')) return undefined;
  const types = content.map((block) => String(fieldsOf(block).type));
  // A compaction, or a tool loop on the server, adds up several readings of the request.
  const isSeveralReadings =
    iterationsOf(usage).length > 1 || types.some((name) => name === 'compaction' || name.endsWith('_tool_result'));
  return {
    // After a fallback, two models have had a hand in the reply.
    model: types.includes('fallback') ? undefined : stringOf(model),
    usage: isSeveralReadings ? undefined : readUsage(usage),
    handle: stringOf(id),
    output: historyOf([{ role: 'assistant', content }]),
    ending: readEnding(reason),
  };
}

function editsIn(message: Fields): EditsMade {
  const reply = readReply({ ...message, type: 'message' });
  const { model, usage } = typeof reply === 'object' ? reply : {};
  return {
    summaries: withCosts(summariesIn(blocksOf(message), isCompaction, readBlocks, isSummary), message.usage, model),
    clearings: readClearings(fieldsOf(message.context_management).applied_edits, usage?.inputTokens),
    isWhole: Boolean(message.stop_reason),
  };
}

interface StreamedBlock {
  readonly fields: Record<string, unknown>;
  input: string;
}

class StreamedMessage implements StreamAssembler {
  readonly #blocks = new Map<unknown, StreamedBlock>();
  #opening: Fields | undefined;
  /** The usage is final only here: a stream may open with the summariser's. */
  #closing: Fields = { usage: undefined };
  #hasFailed = false;
  #open: StreamedBlock | undefined;

  add(wrapped: Fields): boolean {
    const event = unwrap(wrapped);
    const { type, index } = event;
    if (type === 'content_block_delta') this.#extend(index, fieldsOf(event.delta));
    else if (type === 'content_block_start') {
      this.#open = { fields: { ...fieldsOf(event.content_block) }, input: '' };
      this.#blocks.set(index, this.#open);
    } else if (type === 'content_block_stop') this.#open = undefined;
    else if (type === 'message_start') {
      const { id, model, usage, content } = fieldsOf(event.message);
      this.#opening = { type: 'message', id, model, usage: { ...fieldsOf(usage) } };
      for (const [position, block] of listOf(content).entries())
        this.#blocks.set(position, { fields: { ...fieldsOf(block) }, input: '' });
    } else if (type === 'message_delta') {
      // A count that is null here still has its opening value.
      const counts = Object.entries(fieldsOf(event.usage)).filter(([, count]) => count !== null);
      const usage = { ...fieldsOf(this.#opening?.usage), ...Object.fromEntries(counts) };
      this.#closing = {
        stop_reason: fieldsOf(event.delta).stop_reason,
        context_management: event.context_management,
        usage,
      };
    } else if (event.error) this.#hasFailed = true;
    return this.#hasFailed || type === 'message_stop';
  }

  outcome(): Outcome {
    if (this.#hasFailed) return 'failed';
    return this.#opening && readReply(this.#message());
  }

  edits(): EditsMade {
    return { ...editsIn(this.#message(this.#open)), wasCompacting: isCompaction(this.#open?.fields) };
  }

  #message(without?: StreamedBlock): Fields {
    const content = [...this.#blocks.values()]
      .filter((block) => block !== without)
      .map(({ fields, input }) => (input ? { ...fields, input: toolInput(input) } : fields));
    return { ...this.#opening, ...this.#closing, content };
  }

  #extend(index: unknown, { type, ...delta }: Fields): void {
    const block = this.#blocks.get(index);
    if (!block) return;
    const { fields } = block;
    if (type === 'text_delta') fields.text = `${fields.text ?? ''}${delta.text ?? ''}`;
    else if (type === 'thinking_delta') fields.thinking = `${fields.thinking ?? ''}${delta.thinking ?? ''}`;
    else if (type === 'input_json_delta') block.input += stringOf(delta.partial_json) ?? '';
    else if (type === 'compaction_delta' || type === 'signature_delta') Object.assign(fields, delta);
    // A summary comes whole, and the host may stop reading there.
    if (type === 'compaction_delta') this.#open = undefined;
  }
}

/** Bedrock sends each event as base64 inside one of its own. */
function unwrap(event: Fields): Fields {
  const base64 = stringOf(fieldsOf(event.chunk).bytes);
  if (base64 === undefined) return event;
  return fieldsOf(parseJson(new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)))));
}
