import { guard } from '../base/guard.js';
import type { CompactionRecord, CompactionStart } from '../model/record.js';
import type { Sink } from './sink.js';

/** A label may be another user's, so it names no user, and never stands beside content. */
function copyOf<Told extends CompactionStart & Partial<CompactionRecord>>(told: Told): Told {
  if (!told.isLabeled) return structuredClone(told);
  const { isLabeled, conversationId, userId, ...rest } = structuredClone(told);
  const hasContent = Boolean(told.part?.content ?? told.lostIdentifiers ?? told.lostPins ?? told.rewordedPins);
  return (hasContent ? rest : { ...rest, conversationId }) as Told;
}

/** The callbacks of every instance. Each gets its own copy, and none is waited for. */
export const listeners: Sink = {
  record(record, _, instances) {
    for (const { config } of instances.all) guard(() => config.onCompaction?.(copyOf(record)));
  },

  event(event, instances) {
    if (event.type !== 'started') return;
    for (const { config } of instances.all) guard(() => config.onCompactionStart?.(copyOf(event.start)));
  },
};
