import { LRUCache } from 'lru-cache';
import { now } from '../../base/clock.js';
import { guard } from '../../base/guard.js';
import { inThisContext } from '../../base/in-this-context.js';
import type { MemoryStore } from '../../engine/store/memory-store.js';
import { type Sought, searchFor } from '../../engine/store/shared-keys.js';
import { timingOf } from '../../engine/store/timing.js';
import type { Hash } from '../../model/manifest.js';
import type { SharedState } from '../../model/shared-state.js';
import { Mirror } from './mirror.js';
import { Patience } from './patience.js';
import { type Step, StepQueue } from './step-queue.js';

export interface StepNeeds extends Pick<Step, 'call' | 'isMinor'> {
  /** What it will look its history up by. Absent where it goes on from an earlier step of its call. */
  readonly sought?: (() => Sought) | undefined;
}

/** This process's side of the option `state`. */
export class Sharing {
  readonly mirror: Mirror;
  readonly #queue: StepQueue;
  readonly #met = new LRUCache<Hash, true>({ maxSize: 8192, sizeCalculation: () => 1 });
  #seesRequests = false;

  constructor(
    local: MemoryStore,
    state: SharedState,
    { warn, catchUp }: { warn(message: string): void; catchUp(): void },
  ) {
    let hasWarned = false;
    const failed = (cause: string): void => {
      if (!hasWarned)
        warn(
          `the store of the option \`state\` failed (${cause}). Until it works, only announced compactions are reported, without their past.`,
        );
      hasWarned = true;
    };
    this.mirror = new Mirror(local, state, new Patience(failed));
    this.#queue = new StepQueue(this.mirror, catchUp);
  }

  step(work: () => void, { sought, ...needs }: StepNeeds): void {
    const [clues, time] = [sought && guard(sought), now()];
    this.#seesRequests ||= clues?.caller !== undefined;
    this.#queue.add({
      ...needs,
      take: inThisContext(work),
      search: clues && guard(() => searchFor(clues, (text) => this.isNew(text))),
      timing: clues && (() => timingOf(this.mirror, clues, time, this.#seesRequests)),
    });
  }

  async flush(): Promise<void> {
    await this.#queue.drained();
    await this.mirror.drafts.flush();
  }

  /** Whether this process meets a text or a claim for the first time. */
  isNew(hash: Hash): boolean {
    if (this.#met.get(hash)) return false;
    this.#met.set(hash, true);
    return true;
  }
}
