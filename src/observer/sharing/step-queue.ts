import { guard } from '../../base/guard.js';
import { keysOf, type Search } from '../../engine/store/shared-keys.js';
import type { Timing } from '../../engine/store/timing.js';
import type { Hash } from '../../model/manifest.js';
import type { Mirror } from './mirror.js';

/** Each holds a request's content. Past this many, they go ahead on what this process knows. */
const MAX_WAITING = 1024;
/** How long a step waits for another process to write the turn before it. They begin again when one comes. */
const PAUSES_MS = [20, 150, 500];
const MAX_PAUSES = 24;
/** The last turn, and a compaction after it, may be on their way from another process. A model takes longer than this. */
const HEAD_START_MS = 50;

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
  /** Nothing has been fetched for it yet. */
  isUnread?: boolean;
  /** Set while it is paused. */
  resume?: (() => void) | undefined;
  /** The revision that its history had at each pause. */
  readonly pausedAt: (number | undefined)[];
}

/** The steps of one conversation share the keys of its last two turns, though only some of them may have its id. */
const lanesOf = ({ owner, history }: Search): readonly Hash[] => history.slice(0, 8).concat(owner ?? []);

/** Keeps steps waiting until the manifests that they need have been fetched. The host waits for none of it. */
export class StepQueue {
  readonly #mirror: Mirror;
  readonly #catchUp: () => void;
  readonly #waiting = new Set<Waiting>();
  #isRunning = false;
  #isTaking = false;

  constructor(mirror: Mirror, catchUp: () => void) {
    this.#catchUp = catchUp;
    this.#mirror = mirror;
  }

  add(step: Step): void {
    const { search, call } = step;
    const ahead = this.#isTaking || !call ? undefined : [...this.#waiting].find((each) => each.step.call === call);
    if (!search && !ahead) return void this.#taking(() => guard(step.take));
    const lanes = ahead?.lanes ?? [...(call ? [call] : []), ...(search ? lanesOf(search) : [])];
    this.#waiting.add({ step, lanes, pausedAt: [], isUnread: true });
    if (ahead) this.#endHeadStart(ahead);
    else if (call && search && !this.#knows(search)) {
      // A compactor that was consulted just before waits with it, so that the two still share their round trips.
      const isWithIt = (each: Waiting): boolean =>
        each.step === step || (!each.step.call && each.lanes.some((lane) => lanes.includes(lane)));
      this.#pause(
        [...this.#waiting].filter((each) => each.isUnread && !each.resume && isWithIt(each)),
        HEAD_START_MS,
      );
    }
    if (this.#waiting.size > MAX_WAITING) this.#taking(() => this.#takeAll());
    void this.#run();
  }

  /** Waits until the steps that have been added by now are taken. */
  drained(): Promise<void> {
    return new Promise((take) => {
      if (this.#waiting.size === 0) return take();
      for (const each of this.#waiting) this.#endHeadStart(each);
      this.#waiting.add({ step: { take }, lanes: [...this.#waiting], pausedAt: [] });
      void this.#run();
    });
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    // A compactor is most often consulted just before a request, and the two can then share their round trips.
    await new Promise((resolve) => setImmediate(resolve));
    this.#catchUp();
    for (let due = [...this.#unblocked(this.#waiting)]; due.length > 0; due = [...this.#unblocked(this.#waiting)]) {
      for (const each of due) each.isUnread = false;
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
      const isFree = !each.resume && !each.lanes.some((lane) => blocked.has(lane));
      if (isFree && this.#waiting.has(each)) yield each;
      if (!isFree || each.resume) for (const lane of [each, ...each.lanes]) blocked.add(lane);
    }
  }

  async #fetchFor(steps: readonly Step[]): Promise<void> {
    const isNeeded = ({ search, isMinor }: Step): boolean =>
      search !== undefined && search.ids.length + keysOf(search).length > 0 && !(isMinor && this.#knows(search));
    if (steps.some(isNeeded)) await this.#mirror.fetch(steps.flatMap(({ search }) => search ?? []));
  }

  #knows({ history, owner, ids }: Search): boolean {
    const key = history[0] ?? owner;
    return key === undefined ? ids.length > 0 : this.#mirror.find(key, 1).length > 0;
  }

  #takeOrPause(waiting: Waiting): void {
    const timing = waiting.step.timing && guard(waiting.step.timing);
    const { pausedAt } = waiting;
    const pauseMs = PAUSES_MS[pausedAt.filter((revision) => revision === timing?.revision).length];
    if (timing?.isEarly && pauseMs && pausedAt.push(timing.revision) <= MAX_PAUSES)
      return void this.#pause([waiting], pauseMs);
    this.#waiting.delete(waiting);
    this.#mirror.without(timing?.overtakenBy, () => guard(waiting.step.take));
  }

  #pause(steps: readonly Waiting[], ms: number): void {
    const resume = (): void => {
      clearTimeout(timer);
      for (const each of steps) each.resume = undefined;
      void this.#run();
    };
    const timer = setTimeout(resume, ms);
    for (const each of steps) each.resume = resume;
  }

  #endHeadStart({ isUnread, resume }: Waiting): void {
    if (isUnread) resume?.();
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
