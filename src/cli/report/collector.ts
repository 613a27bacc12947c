import { entryOf, keyOf } from '../../base/lists.js';
import { EVENT_DECLINED, EVENT_MODEL_CALL } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { CallLog } from '../cost/call-log.js';
import { readSignals } from '../otlp/read.js';
import { showsCache } from '../otlp/relevance.js';
import { repeatFinder } from '../otlp/repeats.js';
import type { Attributes, EventSignal, PointSignal, Signal, SpanSignal } from '../otlp/signals.js';
import { type Aftermath, addEvent, overflowOf } from './aftermath.js';
import type { UnnamedOverflow } from './attribution.js';
import { Calls, type CallsBySource } from './calls.js';
import { Counters, isCounter } from './counters.js';
import { IdMap } from './lean.js';
import type { Report } from './model.js';
import { Processes } from './processes.js';
import { type CompactionSpan, readCompaction } from './read-compaction.js';
import { RecentKeys } from './recent-keys.js';
import { asTime, type Ids, idsIn } from './values.js';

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
    if (signal.kind === 'span') this.#addSpan(signal);
    else if (signal.kind === 'event' && EVENTS.has(signal.name)) {
      this.processes.add(signal);
      if (!this.#isCopy(signal) && !this.#isRepeat(signal)) this.#addEvent(signal);
    } else if (signal.kind === 'point' && isCounter(signal)) {
      this.processes.add(signal);
      if (signal.isCumulative || !this.#isCopy(signal)) this.counters.add(signal);
    }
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
      const key = idsOfSpan(read);
      if (key[0] === undefined) this.namelessSpans.push(read);
      // Of a recording's span and the app's export of it, only the first names the owner.
      else if (!this.spans.get(key)?.owner) this.spans.set(read);
      return;
    }
    const ids = idsIn(attributes);
    if (ids.conversationId && showsCache(attributes)) this.#caching.set(ids.conversationId, 0);
    if (attributes[semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED] === true && !span.isError && this.#isNewCall(span))
      this.#addCall('span', ids, attributes, span.end ?? span.start);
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
    const ids = idsIn(attributes);
    if (name === semconv.EVENT_GEN_AI_COMPACTION_MISS) this.log.addMiss(ids, attributes, asTime(time));
    if (name === EVENT_MODEL_CALL) {
      this.log.addCall(ids, attributes, asTime(time));
      this.#addCall('event', ids, attributes, time);
    } else if (name === EVENT_DECLINED) for (const activity of this.#activitiesOf(ids)) activity.declined++;
    else if (name === semconv.EVENT_GEN_AI_COMPACTION_OVERFLOW && !ids.conversationId && !ids.compactionId)
      this.unnamedOverflows.push({ time: asTime(time), overflows: overflowOf(attributes) });
    else addEvent(this.#aftermathOf(ids), event);
  }

  #addCall(source: keyof CallsBySource, ids: Ids, attributes: Attributes, time: number | undefined): void {
    const add = (calls: CallsBySource, isPlotted: boolean): void => {
      calls[source] ??= new Calls();
      calls[source].add(attributes, isPlotted ? asTime(time) : undefined, source === 'event');
    };
    const [overall, conversation] = this.#activitiesOf(ids);
    add(overall.calls, false);
    if (conversation) add(conversation.calls, true);
    if (ids.compactionId) add(this.#aftermathOf(ids), !conversation);
    else if (conversation && time && attributes[semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED] === true) {
      conversation.unclaimed[source] ??= [];
      conversation.unclaimed[source].push(time);
    }
    if (!conversation) this.#plotEarlyCalls(ids, attributes, asTime(time));
  }

  /** Only a later call of the same history tells which compaction they led up to. */
  #plotEarlyCalls(ids: Ids, attributes: Attributes, time: number | undefined): void {
    const { history, compactionId } = ids;
    if (!history) return;
    if (compactionId) {
      const early = this.#earlyCalls.get(history);
      if (early) this.#aftermathOf(ids).event?.follow(early);
      this.#earlyCalls.delete(history);
    } else entryOf(this.#earlyCalls, history, () => new Calls()).add(attributes, time, true);
  }

  #activitiesOf({ conversationId, owner }: Ids): [Activity, ...Activity[]] {
    if (!conversationId) return [this.overall];
    const blank = (): Activity => ({ conversationId, owner, declined: 0, calls: {}, unclaimed: {} });
    return [this.overall, entryOf(this.activities, keyOf(conversationId, owner), blank)];
  }

  #aftermathOf({ conversationId, compactionId: id }: Ids): Aftermath {
    // With room for the usual fields, which would otherwise go to a second allocation.
    const blank = { conversationId, id, event: undefined, nextCall: undefined };
    return this.aftermaths.get([id, conversationId]) ?? this.aftermaths.set(blank);
  }
}

/** Reads the files, or else the last recording in `dir`. */
export async function collect(paths: readonly string[], dir: string): Promise<[Collector, Report['input']]> {
  const collector = new Collector();
  const { files, spans, skippedLines, isIncomplete } = await readSignals(paths, (signal) => collector.add(signal), dir);
  return [collector, { files: files.length, spans, skippedLines, ...(isIncomplete && { isIncomplete }) }];
}
