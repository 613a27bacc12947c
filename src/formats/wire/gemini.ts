// Gemini's `generateContent` and `streamGenerateContent`, on the Gemini API and on Vertex AI. Requests may be in snake case.
// Code Assist has the same bodies, inside `request` and `response`.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import { historyOf } from '../history.js';
import { readUsage } from '../read-usage.js';
import {
  type Outcome,
  type ReplyEnding,
  replyByEvents,
  type StreamAssembler,
  toolNames,
  type WireFormat,
} from './wire-format.js';

const FILTERED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR/;

/** The API takes one value in place of a list of one. */
const repeated = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : value ? [value] : []);

/**
 * A cache holds the instructions, and perhaps the first turns. Its name stands for the instructions, so that a request on
 * another cache, to which turns may have moved, is another caller's. Those are compared by their words, without digits.
 */
const asOneWord = (name: string): string =>
  name.replace(/\d/g, (digit) => 'ABCDEFGHIJ'.charAt(Number(digit))).replace(/\W/g, '');

export const gemini: WireFormat = {
  path: /(?:\/models\/([^/]+))?:(?:generateContent|streamGenerateContent)$/,
  listField: 'contents',

  readRequest(sent) {
    const body = isFields(sent.request) ? sent.request : sent;
    if (!isFields(body.contents)) return undefined;
    const instruction = body.systemInstruction ?? body.system_instruction;
    const cache = stringOf(body.cachedContent ?? body.cached_content);
    const tools = repeated(body.tools).map(fieldsOf);
    return {
      model: stringOf(body === sent ? undefined : sent.model),
      history: historyOf(repeated(body.contents)),
      instructions: cache ? asOneWord(cache) : (fieldsOf(instruction).parts ?? instruction),
      tools: toolNames(tools.flatMap((tool) => repeated(tool.functionDeclarations ?? tool.function_declarations))),
    };
  },

  readReply: replyByEvents(() => new StreamedContent()),
  assembler: () => new StreamedContent(),
};

/** Each event has the shape of a whole reply. */
class StreamedContent implements StreamAssembler {
  readonly #parts: Fields[] = [];
  #hasBegun = false;
  #hasFailed = false;
  #model: string | undefined;
  #usage: unknown;
  #reason: string | undefined;

  add(event: Fields): boolean {
    const { candidates, promptFeedback, usageMetadata, modelVersion, error } = isFields(event.response)
      ? event.response
      : event;
    const { content, finishReason } = fieldsOf(listOf(candidates).find((candidate) => !fieldsOf(candidate).index));
    this.#hasFailed ||= Boolean(error);
    this.#hasBegun ||= Boolean(candidates ?? promptFeedback);
    this.#model ??= stringOf(modelVersion);
    this.#usage = usageMetadata ?? this.#usage;
    this.#reason ||= fieldsOf(promptFeedback).blockReason ? 'SAFETY' : stringOf(finishReason);
    // Text that one event holds in several parts is sent back in several.
    const [first, ...rest] = listOf(fieldsOf(content).parts).map(fieldsOf);
    if (first) this.#continueWith(first);
    this.#parts.push(...rest);
    return this.#hasFailed || Boolean(this.#reason && usageMetadata);
  }

  outcome(): Outcome {
    if (this.#hasFailed) return 'failed';
    if (!this.#hasBegun) return undefined;
    return {
      model: this.#model,
      usage: this.#reason ? readUsage(this.#usage) : undefined,
      output: historyOf([{ role: 'model', parts: this.#parts.filter((part) => part.text !== '') }]),
      ending: this.#ending(),
    };
  }

  #continueWith(part: Fields): void {
    const last = this.#parts.at(-1);
    if (typeof last?.text === 'string' && typeof part.text === 'string' && !last.thought === !part.thought)
      this.#parts[this.#parts.length - 1] = { ...last, ...part, text: last.text + part.text };
    else this.#parts.push(part);
  }

  #ending(): ReplyEnding | undefined {
    if (this.#reason === 'STOP') return this.#parts.some((part) => part.functionCall) ? 'tool_call' : 'complete';
    if (this.#reason === 'MAX_TOKENS') return 'length';
    return FILTERED.test(this.#reason ?? '') ? 'filtered' : undefined;
  }
}
