import { ATTR_HISTORY, ATTR_OWNER, EVENT_DECLINED, EVENT_MODEL_CALL } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { showsCache } from '../otlp/relevance.js';
import type { Attributes, EventSignal, PointSignal, Signal, SpanSignal } from '../otlp/signals.js';
import { Calls, type CallsBySource } from './calls.js';
import { Counters, isCounter } from './counters.js';
import type { Miss } from './model.js';
import { type CompactionSpan, readCompaction } from './read-compaction.js';
import { RecentKeys } from './recent-keys.js';
import { asCount, asText, asTexts, asTime, entryOf, keyOf } from './values.js';

/** What other signals say of one compaction, whose span may come later or never. */
export interface Aftermath {
  readonly conversationId: string | undefined;
  readonly id: string | undefined;
  readonly calls: CallsBySource;
  nextCall?: { time?: number; inputTokens?: number; cacheReadTokens?: number; warnings: string[] };
  readonly misses: Miss[];
}

export interface Activity {
  readonly conversationId?: string;
  readonly owner?: string | undefined;
  declined: number;
  readonly calls: CallsBySource;
  /** When each call ended that ran on a compacted context and names no compaction. */
  readonly unclaimed: CallsBySource<number[]>;
}

const EVENTS = new Set<string>([
  EVENT_DECLINED,
  EVENT_MODEL_CALL,
  semconv.EVENT_GEN_AI_COMPACTION_NEXT_CALL,
  semconv.EVENT_GEN_AI_COMPACTION_MISS,
]);

/** Keeps what a report needs of a stream of signals, which come in any order. */
export class Collector {
  readonly spans = new Map<string, CompactionSpan>();
  /** By conversation id and compaction id. */
  readonly aftermaths = new Map<string, Aftermath>();
  /** By conversation id and owner. */
  readonly activities = new Map<string, Activity>();
  readonly overall: Activity = { declined: 0, calls: {}, unclaimed: {} };
  readonly counters = new Counters();
  /** By history: its calls before its first compaction, where it has no conversation id. */
  readonly #earlyCalls = new Map<string, Calls>();
  readonly #seen = new RecentKeys();
  readonly #caching = new RecentKeys();
  readonly #files = new Map<string, number>();

  add(signal: Signal): void {
    if (signal.kind === 'span') this.#addSpan(signal);
    else if (signal.kind === 'event') {
      if (EVENTS.has(signal.name) && !this.#isCopy(signal)) this.#addEvent(signal);
    } else if (isCounter(signal) && (signal.isCumulative || !this.#isCopy(signal))) this.counters.add(signal);
  }

  /** Whether a span of that conversation, flagged or not, shows a prompt cache. */
  hasCache(conversationId: string): boolean {
    return this.#caching.get(conversationId) !== undefined;
  }

  #addSpan(span: SpanSignal): void {
    const { attributes, traceId, spanId } = span;
    const read = readCompaction(span);
    if (read) {
      const { id } = read.compaction;
      const key = (spanId ?? id) ? keyOf(traceId, spanId, read.conversationId, id) : `#${this.spans.size}`;
      // Of a recording's span and the app's export of it, only the first names the owner.
      if (!this.spans.get(key)?.owner) this.spans.set(key, read);
      return;
    }
    const conversationId = asText(attributes[semconv.ATTR_GEN_AI_CONVERSATION_ID]);
    if (conversationId && showsCache(attributes)) this.#caching.set(conversationId, 0);
    if (attributes[semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED] === true && !span.isError && this.#isNewCall(span))
      this.#addCall('span', attributes, span.end ?? span.start);
  }

  /** A framework's span and its client's, one inside the other, are one call. */
  #isNewCall({ traceId, spanId, parentSpanId }: SpanSignal): boolean {
    if (!spanId) return true;
    const [own, parent] = [`${traceId} ${spanId}`, `${traceId} ${parentSpanId}`];
    const isNew = [own, parent, `above ${own}`].every((key) => this.#seen.get(key) === undefined);
    this.#seen.set(own, 0);
    if (parentSpanId) this.#seen.set(`above ${parent}`, 0);
    return isNew;
  }

  /** These have no id. Equal ones in one file are two that fell in one millisecond; in two files they are copies. */
  #isCopy({ name, time, attributes, resource, source }: EventSignal | PointSignal): boolean {
    const file = entryOf(this.#files, source.replace(/:\d+$/, ''), () => this.#files.size);
    const key = JSON.stringify([name, time, attributes, resource]);
    const firstFile = this.#seen.get(key) ?? file;
    this.#seen.set(key, firstFile);
    return firstFile !== file;
  }

  #addEvent({ name, attributes, time }: EventSignal): void {
    if (name === EVENT_MODEL_CALL) this.#addCall('event', attributes, time);
    else if (name === EVENT_DECLINED) for (const activity of this.#activitiesOf(attributes)) activity.declined++;
    else if (name === semconv.EVENT_GEN_AI_COMPACTION_MISS) this.#addMiss(attributes);
    else {
      this.#aftermathOf(attributes).nextCall = {
        time: asTime(time),
        inputTokens: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_NEXT_INPUT_TOKENS]),
        cacheReadTokens: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_NEXT_CACHE_READ_TOKENS]),
        warnings: asTexts(attributes[semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]),
      };
    }
  }

  #addMiss(attributes: Attributes): void {
    const { misses } = this.#aftermathOf(attributes);
    const type = asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]) ?? 'unknown';
    const tool = asText(attributes[semconv.ATTR_GEN_AI_TOOL_NAME]);
    const same = misses.find((miss) => miss.type === type && miss.tool === tool);
    if (same) same.count++;
    else misses.push({ type, ...(tool && { tool }), count: 1 });
  }

  #addCall(source: keyof CallsBySource, attributes: Attributes, time: number | undefined): void {
    const add = ({ calls }: Activity | Aftermath, isPlotted: boolean): void => {
      calls[source] ??= new Calls();
      calls[source].add(attributes, isPlotted ? asTime(time) : undefined);
    };
    const [overall, conversation] = this.#activitiesOf(attributes);
    add(overall, false);
    if (conversation) add(conversation, true);
    if (asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_ID])) add(this.#aftermathOf(attributes), !conversation);
    else if (conversation && time && attributes[semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED] === true) {
      conversation.unclaimed[source] ??= [];
      conversation.unclaimed[source].push(time);
    }
    if (!conversation) this.#plotEarlyCalls(attributes, asTime(time));
  }

  /** Only a later call of the same history tells which compaction they led up to. */
  #plotEarlyCalls(attributes: Attributes, time: number | undefined): void {
    const history = asText(attributes[ATTR_HISTORY]);
    if (!history) return;
    if (asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_ID])) {
      this.#aftermathOf(attributes).calls.event?.points.unshift(...(this.#earlyCalls.get(history)?.points ?? []));
      this.#earlyCalls.delete(history);
    } else entryOf(this.#earlyCalls, history, () => new Calls()).add(attributes, time);
  }

  #activitiesOf(attributes: Attributes): [Activity, ...Activity[]] {
    const conversationId = asText(attributes[semconv.ATTR_GEN_AI_CONVERSATION_ID]);
    if (!conversationId) return [this.overall];
    const owner = asText(attributes[ATTR_OWNER]);
    const blank = (): Activity => ({ conversationId, owner, declined: 0, calls: {}, unclaimed: {} });
    return [this.overall, entryOf(this.activities, keyOf(conversationId, owner), blank)];
  }

  #aftermathOf(attributes: Attributes): Aftermath {
    const conversationId = asText(attributes[semconv.ATTR_GEN_AI_CONVERSATION_ID]);
    const id = asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_ID]);
    return entryOf(this.aftermaths, keyOf(conversationId, id), () => ({ conversationId, id, calls: {}, misses: [] }));
  }
}
