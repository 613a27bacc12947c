import { guard } from '../base/guard.js';
import type { Sink } from './sink.js';

/** The callbacks of every instance. Each gets its own copy, and none is waited for. */
export const listeners: Sink = {
  record(record, _, instances) {
    for (const { config } of instances.all) guard(() => config.onCompaction?.(structuredClone(record)));
  },

  event(event, instances) {
    if (event.type !== 'started') return;
    for (const { config } of instances.all) guard(() => config.onCompactionStart?.(structuredClone(event.start)));
  },
};
