import { guard } from '../../base/guard.js';
import { keysOf, type Search } from '../../conversation/shared-keys.js';
import type { Mirror } from './mirror.js';

/** Each holds a request's content. Past this many, they go ahead on what this process knows. */
const MAX_WAITING = 1024;

export interface Step {
  /** Absent where it only goes on from an earlier step of its call. */
  readonly search?: (() => Search) | undefined;
  /** The model call that it belongs to. The steps of one call are taken in order. */
  readonly call?: object | undefined;
  /** It is not worth a round trip of its own if this process knows the history. */
  readonly isMinor?: boolean | undefined;
  take(): void;
}

/** Keeps steps waiting, in order, until the manifests that they need have been fetched. The host waits for none of it. */
export class StepQueue {
  readonly #mirror: Mirror;
  #waiting: Step[] = [];
  #fetching: readonly Step[] = [];
  #running: Promise<void> | undefined;
  #isTaking = false;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  add(step: Step): void {
    const isOwn = ({ call }: Step): boolean => call === step.call;
    if (!step.search && (this.#isTaking || !(this.#waiting.some(isOwn) || this.#fetching.some(isOwn))))
      return void this.#take([step]);
    if (this.#waiting.push(step) > MAX_WAITING) this.#takeAll();
    this.#running ??= this.#run();
  }

  /** Waits until the steps that have been added by now are taken. */
  drained(): Promise<void> | undefined {
    return this.#running && new Promise((take) => void this.#waiting.push({ take }));
  }

  async #run(): Promise<void> {
    // A compactor is most often consulted just before a request, and the two can then share their round trips.
    await new Promise((resolve) => setImmediate(resolve));
    while (this.#waiting.length > 0) {
      this.#fetching = this.#waiting;
      this.#waiting = [];
      await guard(() => this.#fetchFor(this.#fetching));
      const steps = this.#fetching;
      this.#fetching = [];
      this.#take(steps);
    }
    this.#running = undefined;
  }

  async #fetchFor(steps: readonly Step[]): Promise<void> {
    const searches = steps.flatMap(({ search, isMinor }) => {
      const found = search && guard(search);
      return found ? [{ search: found, isNeeded: !isMinor || !this.#knows(found) }] : [];
    });
    if (searches.some(({ search, isNeeded }) => isNeeded && (search.bound || keysOf(search).length > 0)))
      await this.#mirror.fetch(searches.map(({ search }) => search));
  }

  #knows({ history, owner, bound }: Search): boolean {
    const key = history[0] ?? owner;
    return key === undefined ? bound !== undefined : this.#mirror.find(key, 1).length > 0;
  }

  #takeAll(): void {
    const steps = [...this.#fetching, ...this.#waiting];
    [this.#fetching, this.#waiting] = [[], []];
    this.#take(steps);
  }

  #take(steps: readonly Step[]): void {
    const isInner = this.#isTaking;
    this.#isTaking = true;
    for (const { take } of steps) guard(take);
    this.#isTaking = isInner;
    if (!isInner) guard(() => this.#mirror.drafts.commit());
  }
}
