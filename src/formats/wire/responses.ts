// OpenAI's Responses API.

import { type Fields, fieldsOf, isFields, listOf, numberOf, stringOf } from '../../base/values.js';
import type { Item } from '../../model/item.js';
import { historyOf, readItems } from '../history.js';
import { compactionStrategyIn, type Edit, type EditsMade, summariesIn, summarizing } from '../provider-edits.js';
import { readItem } from '../read-item.js';
import { readUsage } from '../read-usage.js';
import { noteCompacted, retainedBefore } from './retained.js';
import {
  type Outcome,
  type ReplyEnding,
  type StreamAssembler,
  toolNames,
  type WireFormat,
  type WireRequest,
} from './wire-format.js';

/** They travel in the list, and are no part of the conversation. */
const SETTINGS = new Set<unknown>(['additional_tools', 'configuration_update']);
/** The calls that the app must answer. The provider runs the others itself. */
const APP_CALL = /^(?:function|custom_tool|computer|local_shell|shell|apply_patch)_call$/;
const LAST_EVENTS = new Set<unknown>(['response.completed', 'response.incomplete', 'response.failed']);
/** In the background, a reply comes back before the provider has decided anything. */
const UNDECIDED = new Set<unknown>(['queued', 'in_progress', 'cancelled', 'failed']);
const INCOMPLETE = new Map<unknown, ReplyEnding>([
  ['max_output_tokens', 'length'],
  ['content_filter', 'filtered'],
]);

export const responses: WireFormat = {
  path: /\/responses\/?$/,
  listField: 'input',
  readRequest,
  editsAllowedIn,
  readReply,
  editsIn,
  completesSummary: ({ type, item }) => type === 'response.output_item.done' && isCompactionItem(item),
  assembler: () => new StreamedResponse(),
};

export const readEntry = (entry: unknown): Item | undefined =>
  SETTINGS.has(fieldsOf(entry).type) ? undefined : readItem(entry);

export function isCompactionItem(entry: unknown): boolean {
  const { type, id } = fieldsOf(entry);
  return type === 'compaction' || (type === 'item_reference' && String(id).startsWith('cmp_'));
}

/** The model reads nothing before the last compaction item, but for the items that `compact` returned with it. */
function readRequest(body: Fields): WireRequest | undefined {
  const model = stringOf(body.model);
  if (model === undefined && !fieldsOf(body.prompt).id) return undefined;
  const input = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : listOf(body.input);
  const id = stringOf(body.conversation) ?? stringOf(fieldsOf(body.conversation).id);
  const follows = stringOf(body.previous_response_id) || undefined;
  const last = input.findLastIndex(isCompactionItem);
  const read = last < 0 ? input : input.slice(last - retainedBefore(input, last));
  return {
    model,
    conversation: id ? { id } : undefined,
    follows,
    history: id || follows ? undefined : historyOf(read, readEntry),
    summary: last < 0 ? undefined : readEntry(input[last]),
    instructions: [body.instructions, ...Object.values(fieldsOf(fieldsOf(body.prompt).variables))].filter(Boolean),
    tools: toolNames(listOf(body.tools)),
  };
}

function editsAllowedIn(request: Fields): Edit[] {
  // The server's own copy of the history keeps every item.
  const effect = request.conversation || request.previous_response_id ? 'view' : undefined;
  if (fieldsOf(listOf(request.input).at(-1)).type === 'compaction_trigger')
    return summarizing({ trigger: 'manual', effect }, effect === undefined);
  const strategy = compactionStrategyIn(request.context_management);
  const tokenThreshold = numberOf(strategy?.compact_threshold);
  return strategy ? summarizing({ trigger: 'token_threshold', tokenThreshold, effect }) : [];
}

/** The reply's usage mixes the summariser's tokens with the model's, so it is neither a cost nor a size. */
function editsIn({ output, status }: Fields): EditsMade {
  // One that comes alone answers a `compaction_trigger`.
  for (const item of listOf(output).filter(isCompactionItem)) noteCompacted([item], listOf(output).length === 1);
  const summaries = summariesIn(listOf(output), isCompactionItem, readItems);
  return {
    // A stream gives the item before it shows whether anything follows.
    summaries: summaries.map((each) => ({ ...each, precedesReply: each.written.length === 0 })),
    isWhole: Array.isArray(output) && !UNDECIDED.has(status),
  };
}

function readReply(response: Fields): Outcome {
  const { id, model, status, usage, output, error } = response;
  if (error || status === 'failed') return 'failed';
  if (!Array.isArray(output)) return undefined;
  const ending = endingOf(response);
  return {
    model: stringOf(model),
    usage: readUsage(usage),
    handle: stringOf(id),
    // In the background, a reply comes back before the model has said anything.
    output: output.length > 0 || ending ? historyOf(output, readEntry) : undefined,
    ending,
  };
}

function endingOf({ status, output, incomplete_details: details }: Fields): ReplyEnding | undefined {
  if (status !== 'completed') return INCOMPLETE.get(fieldsOf(details).reason);
  const entries = listOf(output).map(fieldsOf);
  if (entries.some(({ type }) => APP_CALL.test(String(type)))) return 'tool_call';
  const blocks = entries.flatMap(({ content }) => listOf(content));
  return blocks.some((block) => fieldsOf(block).type === 'refusal') ? 'filtered' : 'complete';
}

class StreamedResponse implements StreamAssembler {
  readonly #finished: unknown[] = [];
  #openText = '';
  #response: Fields | undefined;
  #isWhole = false;

  add({ type, delta, item, response }: Fields): boolean {
    if (type === 'response.output_text.delta') this.#openText += stringOf(delta) ?? '';
    else if (type === 'response.output_item.done') {
      this.#finished.push(item);
      this.#openText = '';
    } else if (type === 'error') this.#response = { status: 'failed' };
    else if (isFields(response)) this.#response = { ...response };
    this.#isWhole ||= type === 'error' || LAST_EVENTS.has(type);
    return this.#isWhole;
  }

  outcome(): Outcome {
    if (!this.#response) return undefined;
    const last = this.#isWhole ? listOf(this.#response.output) : [];
    const open = this.#openText ? [{ role: 'assistant', content: this.#openText }] : [];
    // Some servers do not repeat the output in their last event.
    const reply = readReply({ ...this.#response, output: last.length > 0 ? last : [...this.#finished, ...open] });
    return typeof reply === 'object' ? { ...reply, repeatedSummaries: this.#repeatedIn(last) } : reply;
  }

  edits(): EditsMade {
    const last = this.#isWhole ? listOf(this.#response?.output) : [];
    const status = this.#isWhole ? this.#response?.status : 'in_progress';
    return editsIn({ status, output: last.length > 0 ? last : this.#finished });
  }

  /** A stream encrypts each compaction item anew for its last event. */
  #repeatedIn(output: readonly unknown[]): [Item, Item][] {
    const firstForms = readItems(this.#finished.filter(isCompactionItem));
    return readItems(output.filter(isCompactionItem)).flatMap((again): [Item, Item][] => {
      const first = firstForms.find(({ id }) => id === again.id);
      return first && again.id ? [[first, again]] : [];
    });
  }
}
