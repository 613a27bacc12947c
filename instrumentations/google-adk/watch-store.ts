import type { BaseSessionService, Event, InvocationContext, Session } from '@google/adk';
import type { Patcher } from '../../src/observer/index.js';
import { classWith } from './classes.js';

export interface WriteListener {
  /** The write waits for the promise, if there is one. */
  writing(event: Event): Promise<unknown> | undefined;
  stored(event: Event): void;
  refused(event: Event, error: unknown): void;
}

/** Agents that run in parallel share one session object. */
const listeners = new WeakMap<Session, Set<WriteListener>>();

/**
 * Tells of the run's writes, and returns the way to stop; `undefined` for a store that cannot be watched. A processor
 * cannot tell by itself: it is closed in the same way when a write fails and when the app stops reading.
 */
export function watchWrites(
  { session, sessionService }: InvocationContext,
  listener: WriteListener,
  patcher: Patcher,
): (() => void) | undefined {
  const storeClass = sessionService && classWith('appendEvent', sessionService);
  if (!storeClass) return undefined;
  type Write = Parameters<BaseSessionService['appendEvent']>;
  patcher.method<object, Write>(storeClass, 'appendEvent', (store, [{ session: target, event }]) => {
    const told = listeners.get(target);
    // A call to `super` is only a part of the write.
    if (!told?.size || classWith('appendEvent', store) !== storeClass) return undefined;
    const waits = [...told].flatMap((each) => each.writing(event) ?? []);
    return {
      waitFor: waits.length > 0 ? Promise.all(waits) : undefined,
      returned() {
        for (const each of told) each.stored(event);
      },
      threw(error) {
        for (const each of told) each.refused(event, error);
      },
    };
  });
  const all = listeners.get(session) ?? new Set();
  listeners.set(session, all.add(listener));
  return () => all.delete(listener);
}
