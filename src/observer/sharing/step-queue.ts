import { guard } from '../../base/guard.js';
import { keysOf, type Search, type Timing } from '../../conversation/shared-keys.js';
import type { Mirror } from './mirror.js';

/** Each holds a request's content. Past this many, they go ahead on what this process knows. */
const MAX_WAITING = 1024;
/** How long a step waits, each time, for another process to write the turn before it. */
const PAUSES_MS = [50, 200, 500];

export interface Step {
  /** Absent where it only goes on from an earlier step of its call. */
  readonly search?: Search | undefined;
  readonly timing?: (() => Timing) | undefined;
  /** The model call that it belongs to. */
  readonly call?: object | undefined;
  /** It is not worth a round trip of its own if this process knows the history. */
  readonly isMinor?: boolean | undefined;
  take(): void;
}

interface Waiting {
  readonly step: Step;
  /** Its call and its conversation. The steps of each are taken in order. */
  readonly lanes: readonly unknown[];
  pauses: number;
  isPaused: boolean;
}

/** Keeps steps waiting until the manifests that they need have been fetched. The host waits for none of it. */
export class StepQueue {
  readonly #mirror: Mirror;
  readonly #waiting = new Set<Waiting>();
  #isRunning = false;
  #isTaking = false;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  add(step: Step): void {
    const { search, call } = step;
    const ahead = this.#isTaking || !call ? undefined : [...this.#waiting].find((each) => each.step.call === call);
    if (!search && !ahead) return void this.#taking(() => guard(step.take));
    const lanes = ahead?.lanes ?? [call, search?.owner].filter((lane) => lane !== undefined);
    this.#waiting.add({ step, lanes, pauses: 0, isPaused: false });
    if (this.#waiting.size > MAX_WAITING) this.#taking(() => this.#takeAll());
    void this.#run();
  }

  /** Waits until the steps that have been added by now are taken. */
  drained(): Promise<void> {
    return new Promise((take) => {
      if (this.#waiting.size === 0) return take();
      this.#waiting.add({ step: { take }, lanes: [...this.#waiting], pauses: 0, isPaused: false });
      void this.#run();
    });
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    // A compactor is most often consulted just before a request, and the two can then share their round trips.
    await new Promise((resolve) => setImmediate(resolve));
    for (let due = [...this.#unblocked(this.#waiting)]; due.length > 0; due = [...this.#unblocked(this.#waiting)]) {
      await guard(() => this.#fetchFor(due.map(({ step }) => step)));
      this.#taking(() => {
        for (const each of this.#unblocked(due)) this.#takeOrPause(each);
      });
    }
    this.#isRunning = false;
  }

  /** Those that are not paused, nor behind one that is. It goes by how each stands when the next is asked for. */
  *#unblocked(steps: Iterable<Waiting>): Generator<Waiting> {
    const blocked = new Set<unknown>();
    for (const each of steps) {
      const isFree = !each.isPaused && !each.lanes.some((lane) => blocked.has(lane));
      if (isFree && this.#waiting.has(each)) yield each;
      if (!isFree || each.isPaused) for (const lane of [each, ...each.lanes]) blocked.add(lane);
    }
  }

  async #fetchFor(steps: readonly Step[]): Promise<void> {
    const isNeeded = ({ search, isMinor }: Step): boolean =>
      search !== undefined && Boolean(search.bound || keysOf(search).length > 0) && !(isMinor && this.#knows(search));
    if (steps.some(isNeeded)) await this.#mirror.fetch(steps.flatMap(({ search }) => search ?? []));
  }

  #knows({ history, owner, bound }: Search): boolean {
    const key = history[0] ?? owner;
    return key === undefined ? bound !== undefined : this.#mirror.find(key, 1).length > 0;
  }

  #takeOrPause(waiting: Waiting): void {
    const timing = waiting.step.timing && guard(waiting.step.timing);
    const pauseMs = timing?.isEarly ? PAUSES_MS[waiting.pauses++] : undefined;
    if (pauseMs === undefined) {
      this.#waiting.delete(waiting);
      return void this.#mirror.without(timing?.overtakenBy, () => guard(waiting.step.take));
    }
    waiting.isPaused = true;
    setTimeout(() => {
      waiting.isPaused = false;
      void this.#run();
    }, pauseMs);
  }

  #takeAll(): void {
    const all = [...this.#waiting];
    this.#waiting.clear();
    for (const { step } of all) guard(step.take);
  }

  #taking(work: () => void): void {
    const isInner = this.#isTaking;
    this.#isTaking = true;
    work();
    this.#isTaking = isInner;
    if (!isInner) guard(() => this.#mirror.drafts.commit());
  }
}
