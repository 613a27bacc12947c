// OpenAI's Chat Completions, and the many servers that imitate it more or less closely.

import { parseJson } from '../../base/json.js';
import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import { historyOf } from '../history.js';
import { readEnding } from '../read-ending.js';
import { readUsage } from '../read-usage.js';
import { type Outcome, type StreamAssembler, toolNames, type WireFormat } from './wire-format.js';

export const chatCompletions: WireFormat = {
  path: /\/chat\/completions\/?$/,
  listField: 'messages',

  readRequest({ model, messages, tools, functions }) {
    if (!Array.isArray(messages)) return undefined;
    const declared = listOf(tools ?? functions).map(fieldsOf);
    return {
      model: stringOf(model),
      history: historyOf(messages),
      tools: toolNames(declared.map((tool) => tool.function ?? tool.custom ?? tool)),
    };
  },

  readReply,
  assembler: () => new StreamedCompletion(),
};

/** Of several choices, the first is taken for the reply. */
const firstChoice = (choices: unknown): Fields => fieldsOf(listOf(choices).find((choice) => !fieldsOf(choice).index));

function readReply({ model, choices, usage, error }: Fields): Outcome {
  const { message, finish_reason: reason } = firstChoice(choices);
  if (error || reason === 'error') return 'failed';
  const counted = { model: stringOf(model) || undefined, usage: readUsage(usage) };
  if (!isFields(message)) return Array.isArray(choices) && counted.usage ? counted : undefined;
  let ending = readEnding(reason);
  // A call that was forced ends with `stop`, and so does every call on some servers.
  if (ending === 'complete' && listOf(message.tool_calls).length > 0) ending = 'tool_call';
  else if (ending === 'complete' && message.refusal) ending = 'filtered';
  return {
    ...counted,
    output: historyOf([{ ...message, role: 'assistant' }]),
    ending,
  };
}

interface StreamedCall {
  readonly index: unknown;
  id: string | undefined;
  name: string | undefined;
  input: string;
}

const TEXT_FIELDS = ['content', 'refusal', 'reasoning_content', 'reasoning'] as const;

class StreamedCompletion implements StreamAssembler {
  readonly #texts: Record<string, string> = {};
  readonly #calls: StreamedCall[] = [];
  #hasBegun = false;
  #model: unknown;
  #usage: unknown;
  #reason: unknown;
  #error: unknown;

  add({ model, choices, usage: usual, x_groq: groq, error }: Fields): boolean {
    // Groq and Moonshot have places of their own for it.
    const usage = usual ?? fieldsOf(groq).usage ?? firstChoice(choices).usage;
    this.#error ||= error;
    this.#hasBegun ||= Array.isArray(choices);
    // Azure opens with a chunk whose model is empty.
    this.#model ||= model;
    this.#usage = usage ?? this.#usage;
    const { delta, finish_reason: reason } = firstChoice(choices);
    this.#reason ||= reason;
    if (isFields(delta)) this.#extend(delta);
    // The usage may follow the choice's end, whether or not it was asked for.
    return Boolean(this.#error || (this.#reason && usage));
  }

  outcome(): Outcome {
    if (!this.#hasBegun && !this.#error) return undefined;
    const calls = this.#calls.map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: input },
    }));
    const message = { content: null, ...this.#texts, ...(calls.length > 0 && { tool_calls: calls }) };
    const choices = [{ message, finish_reason: this.#reason }];
    return readReply({ model: this.#model, choices, usage: this.#usage, error: this.#error });
  }

  #extend(delta: Fields): void {
    for (const field of TEXT_FIELDS) {
      const value = delta[field];
      if (!value) continue;
      // Mistral's reasoning models send blocks.
      const text = stringOf(value) ?? listOf(value).reduce<string>((all, one) => all + (fieldsOf(one).text ?? ''), '');
      if (text) this.#texts[field] = (this.#texts[field] ?? '') + text;
    }
    if (delta.function_call) this.#extendCall({ function: delta.function_call });
    for (const call of listOf(delta.tool_calls)) this.#extendCall(fieldsOf(call));
  }

  /** Servers leave out the index, give every call the same one, leave out the id, or repeat the id and the name. */
  #extendCall(piece: Fields): void {
    const detail = fieldsOf(piece.function ?? piece.custom);
    const index = piece.index ?? undefined;
    const id = stringOf(piece.id) || undefined;
    const name = stringOf(detail.name) || undefined;
    const given = detail.arguments ?? detail.input ?? '';
    const input = stringOf(given) ?? JSON.stringify(given);

    const candidates = this.#calls.filter((call) => index === undefined || call.index === index);
    const open = candidates.find((call) => id && call.id === id) ?? candidates.at(-1);
    const isAnother = (call: StreamedCall): boolean =>
      id && call.id ? id !== call.id : name !== call.name || (input !== '' && parseJson(call.input) !== undefined);
    if (!open || (name && open.name && isAnother(open))) this.#calls.push({ index, id, name, input });
    else Object.assign(open, { id: open.id ?? id, name: open.name ?? name, input: open.input + input });
  }
}
