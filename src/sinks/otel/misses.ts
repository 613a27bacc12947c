import type { Miss } from '../../conversation/lost-calls.js';
import * as semconv from '../../semconv.js';
import type { Instances } from '../instances.js';
import { emitEvent } from './events.js';
import { countMiss } from './metrics.js';

export function emitMisses(
  instances: Instances,
  type: semconv.CompactionMissType,
  misses: readonly Miss[],
  conversationId: string | undefined,
): void {
  for (const { compactionId, toolName } of misses) {
    countMiss(instances, type);
    const attributes = {
      [semconv.ATTR_GEN_AI_COMPACTION_ID]: compactionId,
      [semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE]: type,
      [semconv.ATTR_GEN_AI_CONVERSATION_ID]: conversationId,
      [semconv.ATTR_GEN_AI_TOOL_NAME]: toolName,
    };
    emitEvent(instances, semconv.EVENT_GEN_AI_COMPACTION_MISS, attributes);
  }
}
