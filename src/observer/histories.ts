import { now } from '../base/clock.js';
import { guard } from '../base/guard.js';
import { inThisContext } from '../base/in-this-context.js';
import { changed } from '../engine/changed.js';
import { sharesRareText } from '../engine/locate/history.js';
import type { Keyed } from '../engine/locate/keys.js';
import { type Match, showsNewLoss } from '../engine/locate/match.js';
import { OTHER_PROCESSES, OtherProcesses } from '../engine/locate/other-processes.js';
import type { Clues, Environment, Step } from '../engine/observation.js';
import { type CountTokens, partsOf } from '../engine/parts.js';
import type { RequestStep } from '../engine/step/request.js';
import { withFindingsDeferred } from '../engine/step/waiting.js';
import { claimOfLoss, nameOfHistory } from '../engine/store/claims.js';
import { DEFAULT_MAX_STATE_BYTES, MemoryStore } from '../engine/store/memory-store.js';
import { idOfBranch } from '../engine/store/shared-keys.js';
import type { StateStore } from '../engine/store/store.js';
import { estimateTokens } from '../engine/tokens/estimate.js';
import type { Item } from '../model/item.js';
import type { Hash, Manifest, Miss } from '../model/manifest.js';
import type { Origin } from '../model/observation.js';
import type { SharedState } from '../model/shared-state.js';
import type { Instances } from '../sinks/instances.js';
import type { ShutdownHold } from '../sinks/shutdown-hold.js';
import type { Owners } from './owners/owners.js';
import type { Tell } from './sharing/drafts.js';
import { Sharing, type StepNeeds } from './sharing/sharing.js';
import { ToldMisses } from './told-misses.js';

export interface Surroundings {
  instances(): Instances;
  readonly shutdown: ShutdownHold;
  readonly owners: Owners;
  catchUp(): void;
  warn(message: string): void;
}

/** The manifests that this process knows, and the runs and connections that are on them. */
export class Histories {
  readonly #around: Surroundings;
  readonly #byThread = new WeakMap<object, string>();
  #local = new MemoryStore();
  #others = new OtherProcesses();
  #misses = new ToldMisses();
  #state: SharedState | undefined;
  #sharing: Sharing | undefined;
  /** The last writes to a state that is no longer set. */
  #leaving: Promise<unknown> | undefined;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get store(): StateStore {
    return this.#current()?.mirror ?? this.#local;
  }

  get isShared(): boolean {
    return this.#current() !== undefined;
  }

  /** Runs `work`, which reads and changes the store: at once, or, with a shared state, when what it needs is at hand. */
  step(work: () => void, needs: StepNeeds): void {
    const sharing = this.#current();
    if (!sharing) return void work();
    this.#around.shutdown.take(this);
    sharing.step(work, needs);
  }

  /** What a step found may be told only if no other process was first to take that step, or to make `claim`. */
  whenSaved(id: string, tell: Tell, claim?: Hash): void {
    if (this.#sharing) this.#sharing.mirror.drafts.whenSaved(id, inThisContext(tell), claim);
    else tell(true, false);
  }

  /** Of the processes that find the same loss, only the first is to count it. Ask before `manifest` is saved. */
  claimOnLoss(manifest: Manifest, clues: Clues, before: readonly Keyed[], lost: () => number[]): Hash | undefined {
    // The local store still has the history where another replica has moved it on. The mirror would hide it.
    return this.#sharing && claimOfLoss(nameOfHistory(this.#local, clues, manifest), before, lost());
  }

  /** Replicas that take the same branch give it the same id, so that only one of them can save it. */
  namingBranch(step: RequestStep): RequestStep {
    const { manifest, continuation } = step;
    const isBranch = continuation && manifest.id !== continuation.match.manifest.id;
    return isBranch && this.isShared ? { ...step, manifest: changed(manifest, { id: idOfBranch(manifest) }) } : step;
  }

  /** What this process is told twice, or sees done twice, it counts twice, as it would with no store. */
  unlessOwn(claim: Hash | undefined): Hash | undefined {
    return claim !== undefined && this.#sharing?.isNew(claim) ? claim : undefined;
  }

  /** Ask only when it is about to be told. */
  isNewMiss(miss: Miss, manifest: Manifest): boolean {
    return this.#misses.isFirst(miss, manifest);
  }

  /** Keeps a manifest from being written to a shared state until that is allowed, since it is about to change again. */
  delayWrite(id: string): void {
    this.#sharing?.mirror.drafts.hold(id);
  }

  allowWrite(id: string): void {
    this.#sharing?.mirror.drafts.release(id);
  }

  async flush(): Promise<void> {
    await Promise.all([this.#sharing?.flush(), this.#leaving]);
  }

  clear(maxBytes = this.#local.maxBytes, state?: SharedState): void {
    if (this.#sharing) this.#leaving = this.flush().then(() => this.#sharing ?? this.#around.shutdown.release(this));
    this.#local = new MemoryStore(maxBytes);
    this.#others = new OtherProcesses();
    this.#misses = new ToldMisses();
    this.#state = state;
    this.#sharing = state && new Sharing(this.#local, state, this.#around);
  }

  /** Call it before the context is saved. */
  noticeOthers(context: Clues, match: Match | undefined): void {
    if (!this.isShared && this.#others.areShownBy(this.#local, context, match)) this.#around.warn(OTHER_PROCESSES);
  }

  boundTo(thread: object | undefined): string | undefined {
    this.#around.catchUp();
    return thread && this.#byThread.get(thread);
  }

  cluesOf(origin: Origin, items: readonly Item[] | undefined): Clues {
    return { origin, parts: items && partsOf(items), bound: this.boundTo(origin.thread) };
  }

  /** The origin with the owner of the history that it continues. `hasSummary`: that history's summary ties the two. */
  owned<Facts extends Origin>(
    origin: Facts,
    parts: Clues['parts'],
    match: Match | undefined,
    hasSummary = false,
  ): Facts {
    if (!match || !showsNewLoss(match)) return origin;
    const isRare = (): boolean => hasSummary || sharesRareText(this.store, match);
    const isPlainTurn = match.holdsReply && !(match.fates.includes('removed') && match.origins.includes(-1));
    const added = parts?.slice(match.end).map(({ kind }) => kind) ?? [];
    const asksAnew = added.includes('user') && !added.includes('result');
    return this.#around.owners.following(origin, { manifestId: match.manifest.id, isPlainTurn, asksAnew, isRare });
  }

  /**
   * Saves what a step gave. The thread and the owner of `origin` are on its manifest from now on. Gives the step with only
   * what is to be told now.
   */
  commit(given: Step, origin?: Origin): Step {
    const step = withFindingsDeferred(given);
    const { manifest, others = [], retired = [], said = [], shown } = step;
    const { store } = this;
    for (const other of others) store.save(other);
    for (const id of retired) store.delete(id);
    store.save(manifest, shown);
    store.noteSaid(said, manifest.parts, step.written);
    if (origin?.thread) this.#byThread.set(origin.thread, manifest.id);
    if (origin) this.#around.owners.keep(manifest.id, origin);
    return step;
  }

  /** Nothing reads the store before the requests so far are in it. Another cap or another state starts an empty one. */
  #current(): Sharing | undefined {
    this.#around.catchUp();
    const instances = this.#around.instances();
    const [cap, state] = [instances.option('maxStateBytes'), instances.option('state')];
    const maxBytes = typeof cap === 'number' && cap >= 1 && cap < Infinity ? cap : DEFAULT_MAX_STATE_BYTES;
    if (this.#local.maxBytes !== maxBytes || this.#state !== state) this.clear(maxBytes, state);
    return this.#sharing;
  }
}

function checked(countTokens: CountTokens): CountTokens {
  return (text) => {
    const tokens = countTokens(text);
    if (Number.isFinite(tokens) && tokens >= 0) return tokens;
    throw new TypeError('countTokens must return a number that is not negative');
  };
}

export function environmentOf(instances: Instances): Environment {
  const own = instances.option('countTokens');
  return {
    now: now(),
    newId: () => crypto.randomUUID(),
    // Sizes are kept from call to call, so an estimate cannot stand in for one that failed.
    countTokens: own ? (text) => guard(() => checked(own)(text)) ?? Number.NaN : estimateTokens,
    tokensSource: own ? 'tokenizer' : 'estimate',
    hasListener: instances.option('onCompaction') !== undefined,
  };
}
