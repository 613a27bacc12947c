import { SpanStatusCode } from '@opentelemetry/api';
import { guard } from '../../base/guard.js';
import type { Sink } from '../sink.js';
import { spanAttributes, spanName } from './attributes.js';
import { contentOf } from './content.js';
import { emitAsSpan } from './event-span.js';
import { emitEvent } from './events.js';
import { exportMeasurements, measurementsOf } from './metrics.js';
import { showsHarm, signalsOf } from './signals.js';

/** The app's providers. Each signal is guarded apart, so that a broken provider costs only its own. */
export const openTelemetry: Sink = {
  record(record, { span }, instances) {
    guard(() => {
      span?.updateName(spanName(record));
      span?.setAttributes(spanAttributes(record));
      // No message and no exception event: a provider's error quotes the prompt.
      if (record.outcome === 'failed') span?.setStatus({ code: SpanStatusCode.ERROR });
    });
    const content = guard(() => contentOf(record, instances));
    if (content?.event) emitEvent(instances, content.event);
    for (const form of content?.spanForms ?? []) guard(() => span?.setAttributes(form));
    exportMeasurements(instances.meterProvider, measurementsOf(record));
  },

  event(event, instances) {
    const { measurements, logEvent } = signalsOf(event);
    if (measurements.length > 0) guard(() => exportMeasurements(instances.meterProvider, measurements));
    if (logEvent) emitEvent(instances, logEvent);
    if (logEvent && showsHarm(event)) emitAsSpan(instances, logEvent);
  },
};
