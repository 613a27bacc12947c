import { createHash } from 'node:crypto';
import { ATTR_GEN_AI_COMPACTION_WARNINGS, EVENT_GEN_AI_COMPACTION_NEXT_CALL } from '../../semconv.js';
import { eventNamed } from './relevance.js';
import type { EventSignal, Signal } from './signals.js';

/** A next call with no warning is only ever logged, and there is one for each compaction. */
const mayBeRepeated = ({ name, attributes }: EventSignal): boolean =>
  name === EVENT_GEN_AI_COMPACTION_NEXT_CALL ? ATTR_GEN_AI_COMPACTION_WARNINGS in attributes : !!eventNamed(name);

/**
 * An event may come both as a log record and in a trace, in either order, and has no id. This pairs those that say the
 * same, and tells whether a signal is the second of its pair.
 */
export function repeatFinder(): (signal: Signal) => boolean {
  /** Of each kind, how many more were logged than traced. */
  const surplus = new Map<number, number>();
  return (signal) => {
    if (signal.kind !== 'event' || !mayBeRepeated(signal)) return false;
    const { name, attributes, isInTrace } = signal;
    // Only the event's own attributes, since a processor may add others to spans or to logs.
    const values = Object.keys(eventNamed(name)?.attributes ?? {}).map((key) => attributes[key]);
    const key = createHash('sha256')
      .update(JSON.stringify([name, values]))
      .digest()
      .readUIntBE(0, 6);
    const [before, step] = [surplus.get(key) ?? 0, isInTrace ? -1 : 1];
    if (before + step === 0) surplus.delete(key);
    else surplus.set(key, before + step);
    return before * step < 0;
  };
}
