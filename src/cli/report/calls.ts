import { NONE, sum } from '../../base/lists.js';
import { ATTR_PREFIX_CONTEXT_TOKENS, ATTR_PROVIDER } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import { SERVER_ADDRESS, showsCache } from '../otlp/relevance.js';
import type { Attributes } from '../otlp/signals.js';
import type { SizePoint } from './model.js';
import { ITEM_TYPES } from './terms.js';
import { asCount, asText } from './values.js';

export const MAX_CALL_POINTS = 200;

/** Some model calls, summed up in bounded space. */
export class Calls {
  count = 0;
  compacted = 0;
  model: string | undefined;
  provider: string | undefined;
  usesCache = false;
  /** Those that read nothing from the prompt cache. */
  cold = 0;
  points: readonly SizePoint[] = NONE;
  #sized = 0;
  /** One call in this many becomes a point. */
  #stride = 1;

  /** Takes over what the calls before these show of the cache and the size. They are not counted. */
  follow(earlier: Calls): void {
    this.usesCache ||= earlier.usesCache;
    this.cold += earlier.cold;
    this.points = [...earlier.points, ...this.points];
  }

  /** Without a `time` it adds no point. */
  add(attributes: Attributes, time: number | undefined, isRecorded: boolean): void {
    this.count++;
    if (attributes[semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED] === true) this.compacted++;
    this.model ??=
      asText(attributes[semconv.ATTR_GEN_AI_RESPONSE_MODEL]) ?? asText(attributes[semconv.ATTR_GEN_AI_REQUEST_MODEL]);
    this.provider ??= asText(attributes[ATTR_PROVIDER]) ?? asText(attributes[SERVER_ADDRESS]);
    this.usesCache ||= showsCache(attributes);
    // Gemini and Bedrock leave out a count of 0. A recording has all that the provider said, where a span may not.
    const unsaid = isRecorded && semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS in attributes ? 0 : undefined;
    if ((attributes[semconv.ATTR_GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS] ?? unsaid) === 0) this.cold++;

    const point = time === undefined ? undefined : pointOf(attributes, time);
    if (!point || this.#sized++ % this.#stride !== 0) return;
    this.points = this.points.concat(point);
    if (this.points.length <= MAX_CALL_POINTS) return;
    this.points = this.points.filter((_, index) => index % 2 === 0);
    this.#stride *= 2;
  }
}

export const callPoint = (time: number, tokens: number): SizePoint => ({
  time,
  tokens,
  kind: 'call',
  source: semconv.GEN_AI_COMPACTION_TOKENS_SOURCE_VALUE_PROVIDER,
});

/** Where the provider gave no count, our own stands in. */
function pointOf(attributes: Attributes, time: number): SizePoint | undefined {
  const byType: Record<string, number> = {};
  for (const type of ITEM_TYPES) {
    const tokens = asCount(attributes[ATTR_PREFIX_CONTEXT_TOKENS + type]);
    if (tokens) byType[type] = tokens;
  }
  const own = sum(Object.values(byType));
  const tokens = asCount(attributes[semconv.ATTR_GEN_AI_USAGE_INPUT_TOKENS]);
  if (tokens) return { ...callPoint(time, tokens), ...(own > 0 && { byType }) };
  const source = semconv.GEN_AI_COMPACTION_TOKENS_SOURCE_VALUE_ESTIMATE;
  return own > 0 ? { time, tokens: own, kind: 'call', source, byType } : undefined;
}

/** A recording's events and flagged inference spans tell of the same calls, so they are kept apart. */
export interface CallsBySource<Tally = Calls> {
  event?: Tally;
  span?: Tally;
}

export const bestCalls = (calls: CallsBySource | undefined): Calls | undefined => calls?.event ?? calls?.span;
