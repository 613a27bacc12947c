// Bedrock's Converse and ConverseStream. The AWS client's inputs, outputs and events have the shapes of the wire.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import { historyOf } from '../history.js';
import { readUsage } from '../read-usage.js';
import {
  type Outcome,
  type ReplyEnding,
  type StreamAssembler,
  toolInput,
  toolNames,
  type WireFormat,
} from './wire-format.js';

const ENDINGS = new Map<unknown, ReplyEnding>([
  ['end_turn', 'complete'],
  ['stop_sequence', 'complete'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['guardrail_intervened', 'filtered'],
  ['content_filtered', 'filtered'],
  ['tool_use', 'tool_call'],
]);

export const bedrockConverse: WireFormat = {
  path: /\/model\/(.+)\/converse(?:-stream)?$/,
  listField: 'messages',

  readRequest({ modelId, messages, system, toolConfig }) {
    if (!Array.isArray(messages)) return undefined;
    return {
      model: stringOf(modelId),
      history: historyOf(messages),
      // The other blocks are cache marks.
      instructions: listOf(system).filter((block) => !fieldsOf(block).cachePoint),
      tools: toolNames(listOf(fieldsOf(toolConfig).tools).map((tool) => fieldsOf(tool).toolSpec)),
    };
  },

  readReply,
  assembler: () => new StreamedConverse(),
};

function readReply({ output, usage, stopReason }: Fields): Outcome {
  const { message } = fieldsOf(output);
  if (!isFields(message)) return undefined;
  return { usage: readUsage(usage), output: historyOf([message]), ending: ENDINGS.get(stopReason) };
}

interface StreamedBlock {
  kind: 'text' | 'reasoning' | 'toolUse';
  text: string;
  readonly toolUse?: Fields;
}

function blockOf({ kind, text, toolUse }: StreamedBlock): Fields {
  if (kind === 'toolUse') return { toolUse: { ...toolUse, input: text ? toolInput(text) : {} } };
  return kind === 'text' ? { text } : { reasoningContent: { reasoningText: { text } } };
}

class StreamedConverse implements StreamAssembler {
  readonly #blocks = new Map<unknown, StreamedBlock>();
  #hasBegun = false;
  #hasFailed = false;
  #stopReason: unknown;
  #usage: unknown;

  add(event: Fields): boolean {
    const { messageStart, contentBlockStart, contentBlockDelta, messageStop, metadata } = event;
    this.#hasBegun ||= Boolean(messageStart ?? contentBlockDelta);
    this.#hasFailed ||= Boolean(event.error);
    if (isFields(contentBlockDelta)) this.#extend(contentBlockDelta);
    else if (isFields(contentBlockStart)) {
      const { toolUse } = fieldsOf(contentBlockStart.start);
      if (isFields(toolUse))
        this.#blocks.set(contentBlockStart.contentBlockIndex, { kind: 'toolUse', text: '', toolUse });
    } else if (isFields(messageStop)) this.#stopReason = messageStop.stopReason;
    else if (isFields(metadata)) this.#usage = metadata.usage;
    return this.#hasFailed || Boolean(this.#stopReason && this.#usage);
  }

  outcome(): Outcome {
    if (this.#hasFailed) return 'failed';
    if (!this.#hasBegun) return undefined;
    const message = { role: 'assistant', content: [...this.#blocks.values()].map(blockOf) };
    return readReply({ output: { message }, usage: this.#usage, stopReason: this.#stopReason });
  }

  /** Only a tool call is announced: any other block begins with its first delta. */
  #extend({ contentBlockIndex: index, delta }: Fields): void {
    const { text, toolUse, reasoningContent } = fieldsOf(delta);
    const added = stringOf(text ?? fieldsOf(toolUse).input ?? fieldsOf(reasoningContent).text);
    if (!added) return;
    const block = this.#blocks.get(index);
    if (block) block.text += added;
    else if (!toolUse) this.#blocks.set(index, { kind: reasoningContent ? 'reasoning' : 'text', text: added });
  }
}
