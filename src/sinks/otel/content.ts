import type { Attributes } from '@opentelemetry/api';
import { defined } from '../../base/defined.js';
import type { CompactionRecord } from '../../model/record.js';
import * as semconv from '../../semconv.js';
import type { Instances } from '../instances.js';
import { identityAttributes } from './attributes.js';
import { boundedValue, shortened } from './bounds.js';
import type { LogEvent } from './events.js';
import { logsOfApi } from './logger-provider.js';

/** Its names and ids are as on the span. Its content was asked for, and stays whole. */
const boundedPart = (part: semconv.CompactionPart): object =>
  defined({
    ...part,
    id: part.id && shortened(part.id),
    summarizer_model: boundedValue(semconv.ATTR_GEN_AI_COMPACTION_SUMMARIZER_MODEL, part.summarizer_model),
    trigger: boundedValue(semconv.ATTR_GEN_AI_COMPACTION_TRIGGER, part.trigger),
    effect: boundedValue(semconv.ATTR_GEN_AI_COMPACTION_EFFECT, part.effect),
  });

export interface Content {
  readonly event?: LogEvent | undefined;
  /** To be set on the span in turn. */
  readonly spanForms: readonly Attributes[];
}

/** The part, where the user has asked for content. A value that is not understood asks for none. */
export function contentOf(record: CompactionRecord, instances: Instances): Content {
  if (record.outcome !== 'applied') return { spanForms: [] };
  const setting =
    instances.option('captureContent') ?? globalThis.process?.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT;
  const mode = String(setting).trim().toUpperCase();
  const messages = () => [{ role: 'assistant', parts: [boundedPart(record.part)] }];

  const event =
    mode === 'EVENT_ONLY' || mode === 'SPAN_AND_EVENT'
      ? {
          name: semconv.EVENT_GEN_AI_COMPACTION_DETAILS,
          attributes: { ...identityAttributes(record), [semconv.ATTR_GEN_AI_OUTPUT_MESSAGES]: messages() },
        }
      : undefined;
  if (mode !== 'SPAN_ONLY' && mode !== 'SPAN_AND_EVENT') return { event, spanForms: [] };
  // The API cannot say whether the SDK behind it takes structured attributes. One that refuses them keeps the string.
  const forms = [JSON.stringify(messages()), ...(logsOfApi ? [messages() as never] : [])];
  return { event, spanForms: forms.map((form) => ({ [semconv.ATTR_GEN_AI_OUTPUT_MESSAGES]: form })) };
}
