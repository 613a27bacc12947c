import { ATTR_HISTORY, ATTR_OWNER, EVENT_DECLINED, EVENT_MODEL_CALL } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { CallLog } from '../cost/call-log.js';
import { showsCache } from '../otlp/relevance.js';
import { repeatFinder } from '../otlp/repeats.js';
import type { Attributes, EventSignal, PointSignal, Signal, SpanSignal } from '../otlp/signals.js';
import { type Aftermath, addEvent, blankAftermath, type UnnamedOverflow } from './aftermath.js';
import { Calls, type CallsBySource } from './calls.js';
import { Counters, isCounter } from './counters.js';
import { IdMap } from './lean.js';
import { Processes } from './processes.js';
import { type CompactionSpan, readCompaction } from './read-compaction.js';
import { RecentKeys } from './recent-keys.js';
import { asText, asTime, entryOf, keyOf } from './values.js';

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
  semconv.EVENT_GEN_AI_COMPACTION_OVERFLOW,
]);

const idsOfSpan = ({ compaction: { spanId, id, traceId }, conversationId }: CompactionSpan) => [
  spanId ?? id,
  traceId,
  id,
  conversationId,
];

const isUnnamed = (attributes: Attributes): boolean =>
  !asText(attributes[semconv.ATTR_GEN_AI_CONVERSATION_ID]) && !asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_ID]);

/** Keeps what a report needs of a stream of signals, which come in any order. */
export class Collector {
  readonly spans = new IdMap(idsOfSpan);
  /** Those with neither a span id nor a compaction id, of which no two can be told to be copies. */
  readonly namelessSpans: CompactionSpan[] = [];
  readonly aftermaths = new IdMap<Aftermath>(({ id, conversationId }) => [id, conversationId]);
  readonly unnamedOverflows: UnnamedOverflow[] = [];
  /** By conversation id and owner. */
  readonly activities = new Map<string, Activity>();
  readonly overall: Activity = { declined: 0, calls: {}, unclaimed: {} };
  readonly log = new CallLog();
  readonly counters = new Counters();
  readonly processes = new Processes();
  /** By history: its calls before its first compaction, where it has no conversation id. */
  readonly #earlyCalls = new Map<string, Calls>();
  readonly #seen = new RecentKeys();
  readonly #caching = new RecentKeys();
  readonly #isRepeat = repeatFinder();
  readonly #files = new Map<string, number>();

  add(signal: Signal): void {
    if (signal.kind === 'event' ? EVENTS.has(signal.name) : signal.kind === 'point' && isCounter(signal))
      this.processes.add(signal);
    if (signal.kind === 'span') this.#addSpan(signal);
    else if (signal.kind === 'event') {
      if (EVENTS.has(signal.name) && !this.#isCopy(signal) && !this.#isRepeat(signal)) this.#addEvent(signal);
    } else if (isCounter(signal) && (signal.isCumulative || !this.#isCopy(signal))) this.counters.add(signal);
  }

  /** Whether a span of that conversation, flagged or not, shows a prompt cache. */
  hasCache(conversationId: string): boolean {
    return this.#caching.get(conversationId) !== undefined;
  }

  #addSpan(span: SpanSignal): void {
    const { attributes } = span;
    const read = readCompaction(span);
    if (read) {
      if (!read.isAdk) this.processes.add(span);
      const ids = idsOfSpan(read);
      if (ids[0] === undefined) this.namelessSpans.push(read);
      // Of a recording's span and the app's export of it, only the first names the owner.
      else if (!this.spans.get(ids)?.owner) this.spans.set(read);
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

  #addEvent(event: EventSignal): void {
    const { name, attributes, time } = event;
    if (name === EVENT_MODEL_CALL) this.log.addCall(attributes, asTime(time));
    if (name === semconv.EVENT_GEN_AI_COMPACTION_MISS) this.log.addMiss(attributes, asTime(time));
    if (name === EVENT_MODEL_CALL) this.#addCall('event', attributes, time);
    else if (name === EVENT_DECLINED) for (const activity of this.#activitiesOf(attributes)) activity.declined++;
    else if (name === semconv.EVENT_GEN_AI_COMPACTION_OVERFLOW && isUnnamed(attributes)) {
      const aftermath = blankAftermath(undefined, undefined);
      addEvent(aftermath, event);
      this.unnamedOverflows.push({ time: asTime(time), aftermath });
    } else addEvent(this.#aftermathOf(attributes), event);
  }

  #addCall(source: keyof CallsBySource, attributes: Attributes, time: number | undefined): void {
    const isRecorded = source === 'event';
    const add = (calls: CallsBySource, isPlotted: boolean): void => {
      calls[source] ??= new Calls();
      calls[source].add(attributes, isPlotted ? asTime(time) : undefined, isRecorded);
    };
    const [overall, conversation] = this.#activitiesOf(attributes);
    add(overall.calls, false);
    if (conversation) add(conversation.calls, true);
    const aftermath = asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_ID]) && this.#aftermathOf(attributes);
    if (aftermath && conversation) aftermath[source] = Calls.withUnplotted(aftermath[source], attributes, isRecorded);
    else if (aftermath) add(aftermath, true);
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
      const early = this.#earlyCalls.get(history);
      if (early) this.#aftermathOf(attributes).event?.follow(early);
      this.#earlyCalls.delete(history);
    } else entryOf(this.#earlyCalls, history, () => new Calls()).add(attributes, time, true);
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
    return this.aftermaths.get([id, conversationId]) ?? this.aftermaths.set(blankAftermath(conversationId, id));
  }
}
