import type { Event, InvocationContext } from '@google/adk';
import { type Compaction, guard, type Item, type Patcher } from '../../src/observer/index.js';
import { watchWrites } from './watch-store.js';

/** Ends a compaction when ADK has stored what the compactor added, or will not. Until then nothing is lost. */
export class Delivery {
  /** What the store's writes must wait for. */
  archiving: Promise<unknown> | undefined;
  readonly #compaction: Compaction;
  readonly #invocation: InvocationContext;
  readonly #stopWatching: (() => void) | undefined;
  readonly #storedIds = new Set<string>();
  /** The ids that a running compactor could store an event over. */
  #idsAtRisk: ReadonlySet<string> | undefined;
  #addedIds: readonly string[] = [];
  #after: readonly Item[] | undefined;

  constructor(compaction: Compaction, invocation: InvocationContext, patcher: Patcher) {
    this.#compaction = compaction;
    this.#invocation = invocation;
    if (compaction.isArchiving) this.#idsAtRisk = new Set(invocation.session.events.map((event) => event.id));
    this.#stopWatching = guard(() => watchWrites(invocation, this, patcher));
  }

  compactorReturned(added: readonly Event[], after: readonly Item[] | undefined): void {
    this.#idsAtRisk = undefined;
    this.#addedIds = added.map((event) => event.id);
    this.#after = after;
    this.#completeIfStored();
  }

  /** A compactor may write to the store by itself, before anyone knows what it will leave. */
  writing(event: Event): Promise<unknown> | undefined {
    if (!this.#idsAtRisk?.has(event.id)) return undefined;
    this.archiving ??= this.#compaction.preserve([]);
    return this.archiving;
  }

  stored(event: Event): void {
    this.#storedIds.add(event.id);
    this.#completeIfStored();
  }

  refused(event: Event, error: unknown): void {
    if (this.#addedIds.includes(event.id)) this.interrupted(error);
  }

  /** ADK has taken every event from the processor. */
  completed(): void {
    this.#stopWatching?.();
    // With nothing stored, only the next request could lose anything, and an aborted run makes none.
    if (this.#addedIds.length === 0 && this.#invocation.abortSignal?.aborted) this.#compaction.skip();
    else this.#compaction.apply(this.#after);
  }

  /** The run ends here, so what is not in the store by now is undone. */
  interrupted(error?: unknown): void {
    this.#stopWatching?.();
    const isAborted = error === undefined && this.#invocation.abortSignal?.aborted;
    const mayBeStored = this.#addedIds.some((id) => this.#storedIds.has(id) || !this.#stopWatching);
    if (mayBeStored) this.#compaction.fail(error, 'unknown');
    else if (isAborted) this.#compaction.skip();
    else this.#compaction.fail(error);
  }

  #completeIfStored(): void {
    if (this.#addedIds.length > 0 && this.#addedIds.every((id) => this.#storedIds.has(id))) this.completed();
  }
}
