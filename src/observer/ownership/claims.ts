import { AsyncSlot } from '../../base/async-slot.js';
import { guard } from '../../base/guard.js';
import { fieldsOf } from '../../base/values.js';
import type { ConversationRef } from '../../model/observation.js';
import { isPlainPromise } from '../patching/observe.js';
import { awaitAs } from './call-stack.js';
import { Claim, isSameOwner } from './claim.js';
import { isLazy, routeSteps } from './lazy-result.js';

/** A function that never settles would stay for ever. */
const MAX_WAITING = 10_000;
const MAX_PAUSED = 1000;

/** The calls of `withConversation`, each from its start until its result is finished. */
export class Claims {
  readonly #slot = new AsyncSlot<Claim | undefined>();
  readonly #waiting = new Set<Claim>();
  /** When each last stopped waiting, oldest first. A job that it queued may not have run yet. */
  readonly #paused = new Map<Claim, number>();
  readonly #named = new WeakSet<Claim>();
  #starting: Claim | undefined;
  #clock = 0;

  get now(): number {
    return this.#clock;
  }

  get current(): Claim | undefined {
    return this.#slot.getStore();
  }

  /** Whether its function is on the stack, and has not awaited anything yet. */
  isStarting(claim: Claim): boolean {
    return this.#starting === claim;
  }

  open<Result>(ref: ConversationRef | undefined, work: () => Result): Result {
    if (!ref) return this.#slot.run(undefined, work);
    const claim = new Claim(ref, ++this.#clock);
    return this.#wait(claim, work, true, (result) => {
      claim.hasEnded = !isLazy(result);
      if (!isLazy(result)) return;
      let steps = 0;
      routeSteps(result, (step) =>
        this.#wait(claim, step, steps++ === 0, (taken) => {
          claim.hasEnded ||= taken === undefined || Boolean(fieldsOf(taken).done);
        }),
      );
    });
  }

  /** For a run that `setOwner` named. Its end is not seen. */
  named(ref: ConversationRef): Claim {
    const claim = new Claim(ref, ++this.#clock);
    this.#named.add(claim);
    this.#pause(claim, claim.openedAt);
    return claim;
  }

  /**
   * The other owners whose job could be running in the context of `claim`: those that were open at some time between
   * its start and `until`. The ones that have waited longest come first, as they do in a queue.
   */
  *rivalsOf(claim: Claim, until: number): Generator<Claim, undefined> {
    const isRival = (other: Claim): boolean => other.openedAt <= until && !isSameOwner(other.ref, claim.ref);
    for (const other of this.#waiting) if (isRival(other)) yield other;
    // An earlier named run may still be going on, and share a queue with this one's sub-agents.
    const isNamed = this.#named.has(claim);
    for (const [other, pausedAt] of this.#paused)
      if ((pausedAt > claim.openedAt || (isNamed && this.#named.has(other))) && isRival(other)) yield other;
  }

  /** `settled` gets nothing if the work failed. */
  #wait<Result>(claim: Claim, work: () => Result, isStart: boolean, settled: (result: unknown) => void): Result {
    this.#waiting.add(claim);
    if (this.#waiting.size > MAX_WAITING) this.#waiting.delete(this.#waiting.values().next().value as Claim);
    const settle = (result?: unknown): void => {
      this.#waiting.delete(claim);
      this.#pause(claim, ++this.#clock);
      guard(() => settled(result));
    };
    const starting = this.#starting;
    if (isStart) this.#starting = claim;
    let result: Result;
    try {
      result = this.#slot.run(claim, work);
    } catch (error) {
      settle();
      throw error;
    } finally {
      this.#starting = starting;
    }
    if (isPlainPromise(result)) return awaitAs(claim, result, settle) as Result;
    settle(result);
    return result;
  }

  #pause(claim: Claim, time: number): void {
    this.#paused.delete(claim);
    this.#paused.set(claim, time);
    if (this.#paused.size > MAX_PAUSED) this.#paused.delete(this.#paused.keys().next().value as Claim);
  }
}
