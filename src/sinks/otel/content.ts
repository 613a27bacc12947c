import type { Attributes } from '@opentelemetry/api';
import { defined } from '../../base/defined.js';
import type { CompactionRecord } from '../../model/record.js';
import * as semconv from '../../semconv.js';
import type { Instances } from '../instances.js';
import { identityAttributes } from './attributes.js';
import { boundedValue, shortened } from './bounds.js';
import { emitEvent, logsOfApi } from './events.js';

/** Its names and ids are as on the span. Its content was asked for, and stays whole. */
const boundedPart = (part: semconv.CompactionPart): object =>
  defined({
    ...part,
    id: part.id && shortened(part.id),
    summarizer_model: boundedValue(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_MODEL, part.summarizer_model),
    trigger: boundedValue(semconv.ATTR_GEN_AI_COMPACTION_TRIGGER, part.trigger),
    effect: boundedValue(semconv.ATTR_GEN_AI_COMPACTION_EFFECT, part.effect),
  });

/**
 * Exports the part where the user has asked for content, and gives what goes on the span, to be set in turn. A value
 * that is not understood asks for none.
 */
export function exportPart(instances: Instances, record: CompactionRecord): Attributes[] {
  if (record.outcome !== 'applied') return [];
  const setting = instances.option('captureContent') ?? process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT;
  const mode = String(setting).trim().toUpperCase();
  const messages = () => [{ role: 'assistant', parts: [boundedPart(record.part)], finish_reason: 'compaction' }];

  if (mode === 'EVENT_ONLY' || mode === 'SPAN_AND_EVENT') {
    emitEvent(instances, semconv.EVENT_GEN_AI_COMPACTION_DETAILS, {
      ...identityAttributes(record),
      [semconv.ATTR_GEN_AI_OUTPUT_MESSAGES]: messages(),
    });
  }
  if (mode !== 'SPAN_ONLY' && mode !== 'SPAN_AND_EVENT') return [];
  // The API cannot say whether the SDK behind it takes structured attributes. One that refuses them keeps the string.
  const forms = [JSON.stringify(messages()), ...(logsOfApi ? [messages() as never] : [])];
  return forms.map((form) => ({ [semconv.ATTR_GEN_AI_OUTPUT_MESSAGES]: form }));
}
