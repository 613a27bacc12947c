// The model calls of a recording, one by one and by history, as a replay needs them.

import { entryOf, NONE, sum } from '../../base/lists.js';
import * as own from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import type { Attributes } from '../otlp/signals.js';
import { ITEM_TYPES } from '../report/terms.js';
import { asCount, asText, conversationKeyOf, type Ids } from '../report/values.js';
import type { Served, Usage } from './prices.js';

export interface ToolResult {
  /** Empty if unknown. */
  readonly tool: string;
  readonly tokens: number;
}

/** With the provider's counts. */
export interface Call extends Served, Omit<Usage, 'written'> {
  readonly time: number;
  readonly compactionId?: string | undefined;
  /** Some providers do not say what they wrote to the cache. */
  readonly written: number | undefined;
  /** Our own counts: of the history, of its tool results, of its summary, and of what follows the last reply. */
  readonly own: number;
  readonly ownResults: number;
  readonly ownSummary: number;
  readonly ownAdded: number | undefined;
  /** These two are of what follows the last reply. */
  readonly userMessages: number;
  readonly results: readonly ToolResult[];
}

export interface History {
  /** Of the conversation's id and owner, where it has an id. */
  readonly conversation: string | undefined;
  framework: string | undefined;
  readonly calls: Call[];
}

/** A tool call that brought back what a compaction had removed. */
export interface Reread {
  readonly time: number;
  readonly tokens: number;
}

export class CallLog {
  readonly histories = new Map<string, History>();
  /** By compaction id. */
  readonly rereads = new Map<string | undefined, Reread[]>();
  /** The calls that have no count of the provider's. */
  unsized = 0;

  addCall(ids: Ids, attributes: Attributes, time: number | undefined): void {
    const [text, count] = [(name: string) => asText(attributes[name]), (name: string) => asCount(attributes[name])];
    const input = count(semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS);
    if (!input || time === undefined) return void this.unsized++;
    const conversation = conversationKeyOf(ids);
    const key = ids.history ?? conversation ?? String(this.histories.size);
    const history = entryOf(this.histories, key, () => ({ conversation, framework: undefined, calls: [] }));
    history.framework ??= text(semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK);
    const ownOf = (type: string): number => count(own.ATTR_PREFIX_CONTEXT_TOKENS + type) ?? 0;
    const read = Math.min(input, count(semconv.ATTR_GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS) ?? 0);
    const written = count(own.ATTR_CACHE_WRITE_TOKENS);
    history.calls.push({
      time,
      model: text(semconv.ATTR_GEN_AI_RESPONSE_MODEL),
      provider: text(own.ATTR_PROVIDER),
      compactionId: ids.compactionId,
      input,
      output: count(semconv.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS) ?? 0,
      read,
      written: written && Math.min(written, input - read),
      writtenForHour: Math.min(count(own.ATTR_HOUR_CACHE_WRITE_TOKENS) ?? 0, written ?? 0, input - read),
      own: sum(ITEM_TYPES.map(ownOf)),
      ownResults: ownOf('tool_result'),
      ownSummary: ownOf('summary'),
      ownAdded: count(own.ATTR_ADDED_TOKENS),
      userMessages: count(own.ATTR_ADDED_USER_MESSAGES) ?? 0,
      results: resultsIn(attributes),
    });
  }

  addMiss({ compactionId: id }: Ids, attributes: Attributes, time: number | undefined): void {
    const tokens = asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_REFETCHED_TOKENS]);
    if (id && tokens && time) entryOf(this.rereads, id, () => []).push({ time, tokens });
  }
}

function resultsIn(attributes: Attributes): readonly ToolResult[] {
  const [tools, sizes] = [attributes[own.ATTR_ADDED_RESULT_TOOLS], attributes[own.ATTR_ADDED_RESULT_TOKENS]];
  if (!Array.isArray(tools) || !Array.isArray(sizes)) return NONE;
  return tools.map((tool, at) => ({ tool: asText(tool) ?? '', tokens: asCount(sizes[at]) ?? 0 }));
}
