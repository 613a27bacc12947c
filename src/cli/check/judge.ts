import { REGISTRY } from '../../model/registry.js';
import {
  ATTR_GEN_AI_COMPACTION_ID,
  ATTR_GEN_AI_COMPACTION_OUTCOME,
  ATTR_GEN_AI_CONVERSATION_COMPACTED,
  ATTR_GEN_AI_OPERATION_NAME,
} from '../../semconv.js';
import { isAdkSpan, isCompactionSpan, mentionsCompaction, RECORDING_NAMESPACE } from '../otlp/relevance.js';
import { SPAN_KINDS } from '../otlp/request.js';
import type { Signal, SpanSignal } from '../otlp/signals.js';
import { validateBorrower, validateEvent, validateMetric, validateSpan } from './rules/validate.js';
import type { Violation } from './rules/violation.js';

export type Subject =
  'compaction span' | 'event' | 'metric point' | 'ADK compact_events span' | 'inference span or event';

export const PARTLY_CHECKED: readonly Subject[] = ['ADK compact_events span', 'inference span or event'];

/** A misnamed span must fail, and not pass for an inference span. */
function isMeantAsCompaction({ attributes }: SpanSignal): boolean {
  if (ATTR_GEN_AI_COMPACTION_OUTCOME in attributes) return true;
  if (ATTR_GEN_AI_OPERATION_NAME in attributes || ATTR_GEN_AI_CONVERSATION_COMPACTED in attributes) return false;
  return Object.keys(attributes).some((key) => key.startsWith(REGISTRY.namespace) && key !== ATTR_GEN_AI_COMPACTION_ID);
}

/** Holds a signal to the rules that apply to it, if any do. */
export function judge(signal: Signal): [Subject, Violation[]] | undefined {
  const { name, attributes } = signal;
  if (name.startsWith(RECORDING_NAMESPACE)) return undefined;
  if (signal.kind === 'point') return ['metric point', validateMetric({ ...signal, unit: signal.unit ?? '' })];
  if (signal.kind === 'event') {
    if (name.startsWith(REGISTRY.namespace)) return ['event', validateEvent(signal)];
  } else if (isAdkSpan(signal)) {
    // ADK for JavaScript gives its times in milliseconds.
    return ['ADK compact_events span', validateBorrower(signal).filter(({ rule }) => rule !== 'timestamp-unit')];
  } else if (isCompactionSpan(signal) || isMeantAsCompaction(signal)) {
    // OTLP lets a reader take an unspecified kind as INTERNAL.
    const kind = signal.spanKind ? (SPAN_KINDS[signal.spanKind] ?? String(signal.spanKind)) : undefined;
    return ['compaction span', validateSpan({ name, attributes, kind })];
  }
  return mentionsCompaction(attributes) ? ['inference span or event', validateBorrower(signal)] : undefined;
}

/** Flags, events and metrics speak of a compaction, but leave nearly every rule untried. */
export const COMPACTIONS: readonly Subject[] = ['compaction span', 'ADK compact_events span'];
