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

/** The calls of `withConversation`, each from its start until its result is finished. */
export class Claims {
  readonly #slot = new AsyncSlot<Claim | undefined>();
  readonly #waiting = new Set<Claim>();
  #starting: Claim | undefined;
  /** The last to end with no run of its own, whose job may still be queued, and the newest claim at that time. */
  #unserved: { readonly claim: Claim; readonly newest: number } | undefined;
  #newest = 0;

  get current(): Claim | undefined {
    return this.#slot.getStore();
  }

  /** Whether its function is on the stack, and has not awaited anything yet. */
  isStarting(claim: Claim): boolean {
    return this.#starting === claim;
  }

  open<Result>(ref: ConversationRef | undefined, work: () => Result): Result {
    if (!ref) return this.#slot.run(undefined, work);
    const outer = this.current;
    const claim = new Claim(ref, outer && this.#waiting.has(outer) ? outer : undefined);
    this.#newest = claim.number;
    return this.#wait(claim, work, true, (result) => {
      if (!isLazy(result)) return this.#end(claim);
      let steps = 0;
      routeSteps(result, (step) =>
        this.#wait(claim, step, steps++ === 0, (taken) => {
          if (taken === undefined || fieldsOf(taken).done) this.#end(claim);
        }),
      );
    });
  }

  /** Whether another owner, whose job could be running in the context of `claim`, passes the test. */
  hasRival(claim: Claim, test: (rival: Claim) => boolean): boolean {
    const isRival = (other: Claim): boolean =>
      !isSameOwner(other.ref, claim.ref) && !claim.isWithin(other) && test(other);
    for (const other of this.#waiting) if (isRival(other)) return true;
    const unserved = this.#unserved;
    return unserved !== undefined && unserved.newest >= claim.number && isRival(unserved.claim);
  }

  /** `settled` gets nothing if the work failed. */
  #wait<Result>(claim: Claim, work: () => Result, isStart: boolean, settled: (result: unknown) => void): Result {
    this.#waiting.add(claim);
    if (this.#waiting.size > MAX_WAITING) this.#waiting.delete(this.#waiting.values().next().value as Claim);
    const settle = (result?: unknown): void => {
      this.#waiting.delete(claim);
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

  #end(claim: Claim): void {
    if (!claim.hasEnded && claim.runs === 0) this.#unserved = { claim, newest: this.#newest };
    claim.hasEnded = true;
  }
}
