import { AsyncSlot } from '../../base/async-slot.js';
import { guard } from '../../base/guard.js';
import { idOf } from '../../base/ids.js';
import type { ArchiveScope } from '../../model/archive.js';
import type { ConversationRef, Origin } from '../../model/observation.js';
import { mayBeAwaitedBy } from './call-stack.js';
import { type Claim, isSameOwner } from './claim.js';
import { Claims } from './claims.js';
import { type Handed, listIn, NamedOwners, sessionIn } from './handed.js';

const MAX_POSSIBLE_OWNERS = 32;

const IN_DOUBT =
  'Some work may not belong to the withConversation in whose async context it ran, since a queue may run other ' +
  "callers' jobs there. It may lack that conversation's id, and what it loses is archived with no owner, so recall " +
  'will not find it. Call compaction.setOwner(x, { id, userId }) with the session, message list or LangChain config ' +
  'that the SDK is handed.';

/**
 * Whether a run is its claim's. Only `certain` files content under that owner; `likely` is enough for an id on a span.
 */
type Verdict = 'certain' | 'likely' | 'unlikely';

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
  /** By the clock of `Claims`. */
  readonly begunAt: number;
  /** Its claim seems to wait for it. */
  readonly isAwaited: boolean;
  isFirst?: boolean;
  hasThread?: boolean;
  id?: string | undefined;
  verdict?: Verdict;
  /** Unless it is certain: its claim's owner, and the others whose job it could be. */
  possibleOwners?: readonly ConversationRef[] | undefined;
}

/** Decides whose work it is. */
export class Owners {
  readonly #claims = new Claims();
  readonly #named = new NamedOwners();
  readonly #run = new AsyncSlot<Run | undefined>();
  readonly #byThread = new WeakMap<object, Run>();
  readonly #bySession = new WeakMap<object, ConversationRef>();
  readonly #sdks: () => readonly string[];
  readonly #isArchiving: () => boolean;
  readonly #warn: (message: string) => void;
  #entering: Run | undefined;

  constructor(sdks: () => readonly string[], isArchiving: () => boolean, warn: (message: string) => void) {
    this.#isArchiving = isArchiving;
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
    if (run?.verdict === 'certain' && Array.isArray(list)) run.claim.sent(list);
  }

  /** An SDK's own ids come first. `isInnerLayer`: a model call or a compaction further out is under way. */
  ownerOf(origin: Origin, isInnerLayer: boolean): Pick<Origin, 'conversation' | 'possibleOwners'> {
    const { conversation } = origin;
    const id = idOf(conversation?.id);
    const [userId, appName, branch] = [conversation?.userId, conversation?.appName, conversation?.branch].map(idOf);
    const own = id === undefined ? undefined : { id, userId, appName, branch };
    const run = userId === undefined ? this.#runOf(origin, id, isInnerLayer) : undefined;
    if (!run) return { conversation: own };

    // It is judged again if its SDK's id turns up later.
    if (run.verdict === undefined || (id !== undefined && run.id === undefined)) this.#settle(run, id);
    // Where nobody has a user, the SDK's id says all that there is to say.
    if (own && run.possibleOwners?.every((each) => each.userId === undefined)) return { conversation: own };
    const possibleOwners = run.possibleOwners?.map(
      (each): ArchiveScope => ({ conversationId: id ?? each.id, userId: each.userId, appName }),
    );
    if (possibleOwners && (this.#isArchiving() || (run.verdict === 'unlikely' && !own))) this.#warn(IN_DOUBT);
    if (run.verdict === 'unlikely') return { conversation: own, possibleOwners };

    const { ref } = run.claim;
    const isRef = !own || (id === ref.id && appName === undefined && branch === undefined);
    return { conversation: isRef ? ref : { ...own, userId: ref.userId }, possibleOwners };
  }

  #runFor(handed: Handed, isRun: boolean): Run | undefined {
    const context = this.#claims.current;
    if (!context && this.#named.isEmpty) return undefined;
    const outer = this.#run.getStore();
    const named = this.#named.find(handed);
    if (named) {
      if (outer?.claim.ref === named && outer.proof) return undefined;
      return this.#begin(this.#claims.named(named), undefined, handed, 'named');
    }
    if (!outer)
      return (
        context && this.#begin(context, undefined, handed, this.#claims.isStarting(context) ? 'synchronous' : undefined)
      );
    const session = sessionIn(handed);
    const isNew = (isRun && outer.verdict !== undefined) || (session && session !== outer.session?.deref());
    return isNew ? this.#begin(outer.claim, outer, handed) : undefined;
  }

  #begin(claim: Claim, outer: Run | undefined, handed: Handed, proof?: Run['proof']): Run {
    const [session, list] = [sessionIn(handed), listIn(handed)];
    const needsStack =
      !proof && !outer && !claim.hasEnded && !this.#claims.rivalsOf(claim, this.#claims.now).next().done;
    return {
      claim,
      outer,
      session: session && new WeakRef(session),
      list: list && new WeakRef(list),
      proof,
      isLate: outer ? outer.isLate : claim.hasEnded,
      begunAt: this.#claims.now,
      isAwaited: needsStack && guard(() => mayBeAwaitedBy(claim, this.#sdks())) === true,
    };
  }

  #runOf(origin: Origin, id: string | undefined, isInnerLayer: boolean): Run | undefined {
    const thread = origin.run ?? origin.thread;
    const current = this.#run.getStore();
    const known = thread && this.#byThread.get(thread);
    if (known && (known.claim.ref === current?.claim.ref || !current?.proof)) return known;
    const claim = current?.claim ?? this.#claims.current;
    if (!claim) return undefined;

    const isSame =
      current &&
      (current.verdict === undefined ||
        current === this.#entering ||
        (id === undefined ? isInnerLayer : id === current.id && (isInnerLayer || current.hasThread)));
    const proof = !current && this.#claims.isStarting(claim) ? 'synchronous' : undefined;
    const run = isSame ? current : this.#begin(claim, current, [], proof);
    if (thread) this.#byThread.set(thread, run);
    run.hasThread ||= thread !== undefined;
    return run;
  }

  #settle(run: Run, id: string | undefined): void {
    const { claim } = run;
    const [session, list] = [run.session?.deref(), run.list?.deref()];
    const earlier = session && this.#bySession.get(session);
    run.id = id;
    run.isFirst ??= !claim.hasRun;
    claim.hasRun = true;
    run.verdict = this.#judge(run, id, earlier);
    run.possibleOwners = run.verdict === 'certain' ? undefined : this.#possibleOwners(run, id, earlier);
    if (run.verdict !== 'certain' || run.outer) return;
    if (session) this.#bySession.set(session, claim.ref);
    if (list) claim.sent(list);
    claim.sdkId = id ?? claim.sdkId;
  }

  /** `earlier` is the owner to whom its session is tied. */
  #judge(run: Run, id: string | undefined, earlier: ConversationRef | undefined): Verdict {
    const { claim } = run;
    if (run.proof === 'named') return 'certain';
    const isOwnId = id !== undefined && claim.hasId(id);
    const isRivalsId = id !== undefined && !this.#rivals(run, id).next().done;
    if (isRivalsId && !isOwnId) return 'unlikely';
    if (run.proof) return 'certain';
    if (earlier && earlier.userId !== claim.ref.userId) return 'unlikely';

    const list = run.list?.deref();
    const continues = (earlier && isSameOwner(earlier, claim.ref)) || (list && claim.isContinuedBy(list));
    if (continues || (isOwnId && !isRivalsId)) return 'certain';
    // A worker that outlives the claim in which it began may also be given jobs from outside any.
    if (!run.isLate && this.#rivals(run).next().done) return 'certain';
    // A context is handed on to another's job by a job that has run in it, so its first run tends to be its own.
    const isExpected = run.isFirst || run.isAwaited || (run.outer && run.outer.verdict !== 'unlikely');
    return isExpected ? 'likely' : 'unlikely';
  }

  /** All, or those that have this id. */
  *#rivals(run: Run, id?: string): Generator<Claim, undefined> {
    for (const rival of this.#claims.rivalsOf(run.claim, run.begunAt))
      if (id === undefined || rival.hasId(id)) yield rival;
  }

  #possibleOwners(run: Run, id: string | undefined, earlier: ConversationRef | undefined): ConversationRef[] {
    const owners = earlier ? [run.claim.ref, earlier] : [run.claim.ref];
    // Where some have the SDK's id, it is not the job of any other.
    const isKnown = id !== undefined && !this.#rivals(run, id).next().done;
    for (const { ref } of this.#rivals(run, isKnown ? id : undefined)) {
      if (owners.length === MAX_POSSIBLE_OWNERS) break;
      if (!owners.some((owner) => isSameOwner(owner, ref))) owners.push(ref);
    }
    return owners;
  }
}
