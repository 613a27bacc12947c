import { AsyncSlot } from '../../base/async-slot.js';
import { guard } from '../../base/guard.js';
import { idOf } from '../../base/ids.js';
import type { ConversationRef, Origin } from '../../model/observation.js';
import { mayBeAwaitedBy } from './call-stack.js';
import { Claim, isSameOwner } from './claim.js';
import { Claims } from './claims.js';
import { type Handed, listIn, NamedOwners, sessionIn } from './handed.js';

const IN_DOUBT =
  'Some work may not belong to the withConversation in whose async context it ran, as happens behind a queue, so it ' +
  'was given neither that user nor that id, and recall and deleteConversation will not find it under them. Call ' +
  'compaction.setOwner(x, { id, userId }) with the session, message list or LangChain config that the SDK is handed.';

/** A call from the app into an SDK, with what was known as it was made. It holds no content. */
interface Run {
  readonly claim: Claim;
  /** Begun inside another run, as a tool begins a sub-agent's. */
  readonly outer: Run | undefined;
  readonly session: WeakRef<object> | undefined;
  readonly list: WeakRef<readonly unknown[]> | undefined;
  /** `setOwner` named its owner, or `withConversation` began it before it had awaited anything. */
  readonly proof: 'named' | 'synchronous' | undefined;
  /** Its claim had ended. */
  readonly isLate: boolean;
  readonly mayBeAwaited: boolean;
  /** How many runs have begun inside it since its last model call or compaction. */
  innerRuns: number;
  hasThread?: boolean;
  isFirst?: boolean;
  id?: string | undefined;
  isOwn?: boolean;
}

/** Decides whose work it is. Content is filed under an owner only where nothing speaks against it. */
export class Owners {
  readonly #claims = new Claims();
  readonly #named = new NamedOwners();
  readonly #run = new AsyncSlot<Run | undefined>();
  readonly #byThread = new WeakMap<object, Run>();
  readonly #bySession = new WeakMap<object, ConversationRef>();
  readonly #sdks: () => readonly string[];
  readonly #warn: (message: string) => void;
  #entering: Run | undefined;

  constructor(sdks: () => readonly string[], warn: (message: string) => void) {
    this.#sdks = sdks;
    this.#warn = warn;
  }

  claim<Result>(ref: ConversationRef | undefined, work: () => Result): Result {
    return this.#claims.open(ref, () => (this.#run.getStore() ? this.#run.run(undefined, work) : work()));
  }

  name(target: object, ref: ConversationRef): void {
    this.#named.set(target, ref);
  }

  /** Makes a call into an SDK. Only now can it be told who makes it. `isRun`: it is no part of a run further out. */
  enter<Result>(handed: Handed, call: () => Result, isRun = false): Result {
    const run = guard(() => this.#runFor(handed, isRun));
    if (!run) return call();
    const entering = this.#entering;
    this.#entering = run;
    try {
      return this.#run.run(run, call);
    } finally {
      this.#entering = entering;
    }
  }

  /** A compaction has given the current run's history a new list. */
  continuesIn(list: unknown): void {
    const run = this.#run.getStore();
    if (run?.isOwn && Array.isArray(list)) run.claim.sent(list);
  }

  /** An owner whose work is under way is not waiting in a queue. */
  noteWork<Work extends { readonly isRunning: boolean }>(work: Work): Work {
    const run = this.#run.getStore();
    if (run?.isOwn && !run.claim.work?.isRunning) run.claim.work = work;
    return work;
  }

  /** An SDK's own ids come first. `isInnerLayer`: a model call or a compaction further out is under way. */
  conversationOf(origin: Origin, isInnerLayer: boolean): ConversationRef | undefined {
    const { conversation } = origin;
    const id = idOf(conversation?.id);
    const [userId, appName, branch] = [conversation?.userId, conversation?.appName, conversation?.branch].map(idOf);
    const own = id === undefined ? undefined : { id, userId, appName, branch };
    const run = userId === undefined ? this.#runOf(origin, id, isInnerLayer) : undefined;
    if (!run) return own;

    const { ref } = run.claim;
    if (run.isOwn === undefined || (run.isOwn && id !== undefined && run.id === undefined)) this.#settle(run, id);
    if (!run.isOwn) {
      if (!own || ref.userId !== undefined) this.#warn(IN_DOUBT);
      return own;
    }
    if (!own || (id === ref.id && appName === undefined && branch === undefined)) return ref;
    return { ...own, userId: ref.userId };
  }

  #runFor(handed: Handed, isRun: boolean): Run | undefined {
    const context = this.#claims.current;
    if (!context && this.#named.isEmpty) return undefined;
    const outer = this.#run.getStore();
    const named = this.#named.find(handed);
    if (named) {
      if (outer?.claim.ref === named && outer.proof) return undefined;
      return this.#begin(new Claim(named), undefined, handed, 'named');
    }
    if (!outer)
      return (
        context && this.#begin(context, undefined, handed, this.#claims.isStarting(context) ? 'synchronous' : undefined)
      );
    const session = sessionIn(handed);
    const isNew = (isRun && outer.isOwn !== undefined) || (session && session !== outer.session?.deref());
    return isNew ? this.#begin(outer.claim, outer, handed) : undefined;
  }

  #begin(claim: Claim, outer: Run | undefined, handed: Handed, proof?: Run['proof']): Run {
    const [session, list] = [sessionIn(handed), listIn(handed)];
    const needsStack = !proof && !outer && !claim.hasEnded && claim.runs === 0;
    return {
      claim,
      outer,
      session: session && new WeakRef(session),
      list: list && new WeakRef(list),
      proof,
      isLate: claim.hasEnded && !outer?.isOwn,
      mayBeAwaited: needsStack && guard(() => mayBeAwaitedBy(claim, this.#sdks())) === true,
      innerRuns: 0,
    };
  }

  #runOf(origin: Origin, id: string | undefined, isInnerLayer: boolean): Run | undefined {
    const thread = origin.run ?? origin.thread;
    const current = this.#run.getStore();
    const known = thread && this.#byThread.get(thread);
    if (known && (known.claim.ref === current?.claim.ref || !current?.proof)) {
      if (!isInnerLayer) known.innerRuns = 0;
      return known;
    }
    const claim = current?.claim ?? this.#claims.current;
    if (!claim) return undefined;

    const isSame =
      current &&
      (current.isOwn === undefined ||
        current === this.#entering ||
        (id === undefined ? isInnerLayer : id === current.id && (isInnerLayer || current.hasThread)));
    const run = isSame ? current : this.#begin(claim, current, []);
    if (thread) this.#byThread.set(thread, run);
    run.hasThread ||= thread !== undefined;
    return run;
  }

  /** It is judged again if its SDK's id turns up later. */
  #settle(run: Run, id: string | undefined): void {
    const { claim, outer } = run;
    run.isFirst ??= (outer?.isOwn ? outer.innerRuns++ : claim.runs++) === 0;
    run.id = id;
    run.isOwn = this.#isOwn(run, id);
    if (!run.isOwn || outer) return;
    const [session, list] = [run.session?.deref(), run.list?.deref()];
    if (session) this.#bySession.set(session, claim.ref);
    if (list) claim.sent(list);
    claim.sdkId = id ?? claim.sdkId;
  }

  #isOwn(run: Run, id: string | undefined): boolean {
    const { claim, outer } = run;
    const hasRival = (test: (rival: Claim) => boolean): boolean => this.#claims.hasRival(claim, test);
    const isOtherId = id !== undefined && id !== claim.ref.id && id !== claim.sdkId;
    if (run.proof === 'named') return true;
    if (isOtherId && hasRival(({ ref }) => ref.id === id)) return false;
    if (run.proof) return true;
    if (run.isLate || outer?.isOwn === false) return false;

    const [session, list] = [run.session?.deref(), run.list?.deref()];
    const earlier = session && this.#bySession.get(session);
    if (earlier && earlier.userId !== claim.ref.userId) return false;
    if (earlier && isSameOwner(earlier, claim.ref)) return true;
    if (list && claim.isContinuedBy(list)) return true;

    // A context is handed on to another's job by a job that has run in it, so its first run is its own.
    if (run.isFirst && (outer ? !hasRival(({ runs }) => runs === 0) : run.mayBeAwaited)) return true;
    if (isOtherId) return outer !== undefined && (run.isFirst === true || !hasRival(({ work }) => !work?.isRunning));
    return !hasRival(({ ref, sdkId, work }) => (id === undefined ? !work?.isRunning : ref.id === id || sdkId === id));
  }
}
