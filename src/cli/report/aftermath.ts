// What later events say of one compaction, whose span may come after them or never.

import { defined } from '../../base/defined.js';
import * as semconv from '../../semconv.js';
import type { Attributes, EventSignal } from '../otlp/signals.js';
import type { CallsBySource } from './calls.js';
import { frameworksOf } from './findings.js';
import type { Miss } from './model.js';
import type { Occurrence } from './remedies.js';
import { asCount, asText, asTexts, asTime } from './values.js';

export interface NextCall {
  readonly time: number | undefined;
  readonly inputTokens: number | undefined;
  readonly cacheReadTokens: number | undefined;
  readonly uncompactedTokens: number | undefined;
}

export interface Aftermath extends CallsBySource {
  readonly conversationId?: string | undefined;
  /** Absent for an overflow that no compaction preceded. */
  readonly id?: string | undefined;
  nextCall?: NextCall;
  warnings?: string[];
  callsServed?: number;
  misses?: Miss[];
  /** Those of a conversation that went on from a copy of this one. */
  forkMisses?: Miss[];
  /** With the sizes of the first. */
  overflows?: Occurrence;
}

/** Takes a miss, a next call or an overflow. */
export function addEvent(aftermath: Aftermath, { name, attributes, time }: EventSignal): void {
  if (name === semconv.EVENT_GEN_AI_COMPACTION_MISS) addMiss(aftermath, attributes);
  else if (name === semconv.EVENT_GEN_AI_COMPACTION_NEXT_CALL) addNextCall(aftermath, attributes, asTime(time));
  else if (aftermath.overflows) aftermath.overflows.count++;
  else aftermath.overflows = overflowOf(attributes);
}

/** There are several where the first was refused, or the old history came back. */
function addNextCall(aftermath: Aftermath, attributes: Attributes, time: number | undefined): void {
  const warnings = asTexts(attributes[semconv.ATTR_GEN_AI_COMPACTION_WARNINGS]);
  if (warnings.length > 0) aftermath.warnings = [...new Set([...(aftermath.warnings ?? []), ...warnings])];
  const callsServed = asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_CALLS_SERVED]);
  if (callsServed) aftermath.callsServed = callsServed;
  if (callsServed || warnings.includes(semconv.GEN_AI_COMPACTION_WARNING_VALUE_NEXT_CALL_REFUSED)) return;
  aftermath.nextCall = {
    time,
    inputTokens: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_NEXT_INPUT_TOKENS]),
    cacheReadTokens: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_NEXT_CACHE_READ_TOKENS]),
    uncompactedTokens: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_NEXT_UNCOMPACTED_TOKENS]),
  };
}

function addMiss(aftermath: Aftermath, attributes: Attributes): void {
  const type = asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]) ?? 'unknown';
  const tool = asText(attributes[semconv.ATTR_GEN_AI_TOOL_NAME]);
  const tokens = asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_REFETCHED_TOKENS]);
  aftermath.misses = withMiss(aftermath.misses ?? [], defined<Miss>({ type, tool, count: 1, refetchedTokens: tokens }));
}

/** A list has one entry for each type and tool. */
export function withMiss(misses: readonly Miss[], miss: Miss): Miss[] {
  const same = misses.find(({ type, tool }) => type === miss.type && tool === miss.tool);
  if (!same) return [...misses, miss];
  const both = { ...same, count: same.count + miss.count };
  if (miss.refetchedTokens !== undefined) both.refetchedTokens = (same.refetchedTokens ?? 0) + miss.refetchedTokens;
  return misses.map((each) => (each === same ? both : each));
}

export const overflowOf = (attributes: Attributes): Occurrence => ({
  kind: 'overflow',
  name: 'overflow',
  count: 1,
  evidence: {
    frameworks: frameworksOf(asText(attributes[semconv.ATTR_GEN_AI_COMPACTION_FRAMEWORK])),
    overflow: {
      tokens: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_OVERFLOW_TOKENS]),
      limit: asCount(attributes[semconv.ATTR_GEN_AI_COMPACTION_CONTEXT_LIMIT]),
    },
  },
});

export const nextCallIn = (aftermaths: readonly Aftermath[] = []): NextCall | undefined =>
  aftermaths.find(({ nextCall }) => nextCall)?.nextCall;
