import { guard } from '../base/guard.js';
import type { CompactionRecord } from '../model/record.js';
import { attachedSink } from './attached.js';
import type { Instances } from './instances.js';
import { listeners } from './listeners.js';
import { openTelemetry } from './otel/sink.js';
import type { Sink, SinkEvent, TracePlace } from './sink.js';

/** The app's own code comes last, since it may end the process. */
function toEach(send: (sink: Sink) => void): void {
  for (const sink of [attachedSink(), openTelemetry, listeners]) if (sink) guard(() => send(sink));
}

export const publish = (instances: Instances, record: CompactionRecord, place: TracePlace): void =>
  toEach((sink) => sink.record(record, place, instances));

export const emit = (instances: Instances, event: SinkEvent): void => toEach((sink) => sink.event(event, instances));
