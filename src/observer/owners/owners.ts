// Whose history it is. A queue runs a job in the async context of whoever came before, and nothing tells such a context
// from a true one. So an owner is sure only by an object, by the call stack or by content, and the context gives a label.

import { LRUCache } from 'lru-cache';
import { AsyncSlot } from '../../base/async-slot.js';
import { guard } from '../../base/guard.js';
import { idOf } from '../../base/ids.js';
import type { SeenPart } from '../../engine/parts.js';
import { type ConversationRef, isSameOwner, type Origin } from '../../model/observation.js';
import { isPlainPromise } from '../patching/observe.js';
import { isLazy, routeSteps } from './lazy-result.js';
import { NamedContent } from './named-content.js';
import { type Handed, listIn, NamedObjects, withOwner } from './named-objects.js';

const MAX_REMEMBERED = 2 ** 14;

/** The history that a context continues. */
export interface Continued {
  readonly manifestId: string;
  /** The context has its last reply, and has put nothing in place of what it lacks. */
  readonly isPlainTurn: boolean;
  /** It brings a message of the user's, and no tool's result. */
  readonly asksAnew: boolean;
  /** The two share too much for chance. */
  isRare(): boolean;
}

/** What is known from the moment that the app first names a conversation. */
class Known {
  readonly content = new NamedContent();
  /** A manifest has only the hashes of its owner's ids. */
  readonly byManifest = new LRUCache<string, ConversationRef>({ max: MAX_REMEMBERED });
  /** The app has named these again for a later question, so a question that it does not name is not theirs. */
  readonly namedEachTurn = new WeakSet<ConversationRef>();
  readonly idsWithUser = new LRUCache<string, true>({ max: MAX_REMEMBERED });
}

export class Owners {
  readonly #label = new AsyncSlot<ConversationRef | undefined>();
  readonly #labelsOfRuns = new WeakMap<object, ConversationRef | undefined>();
  readonly #objects = new NamedObjects();
  #known: Known | undefined;
  /** The owner of the function that is running, until it returns or first awaits. */
  #onStack: ConversationRef | undefined;
  /** A request is being read that was sent a moment ago, before whatever the named lists have gained since. */
  #isLate = false;
  readonly #catchUp: () => void;

  /** `catchUp` reads the requests that have just been sent, which a later naming must not reach. */
  constructor(catchUp: () => void) {
    this.#catchUp = catchUp;
  }

  /** For `withConversation`. A generator or a stream that `work` gives keeps the label wherever it is read. */
  within<Result>(owner: ConversationRef | undefined, work: () => Result): Result {
    if (owner) this.#note(owner);
    const result = this.#label.run(owner, () => this.#withOnStack(owner, work));
    const keepLabel = <Value>(value: Value): Value => {
      let steps = 0;
      const take = (step: () => unknown): unknown =>
        this.#label.run(owner, steps++ === 0 ? () => this.#withOnStack(owner, step) : step);
      guard(() => isLazy(value) && routeSteps(value, take));
      return value;
    };
    return isPlainPromise(result) ? (result.then(keepLabel) as Result) : keepLabel(result);
  }

  /** For `setOwner`. */
  name(target: object, given: ConversationRef): void {
    this.#catchUp();
    const owner = { ...given, overridesSdk: true } as const;
    const { content } = this.#note(owner);
    this.#objects.set(target, owner);
    const list = listIn([target]);
    if (list) guard(() => content.watch(list, owner));
  }

  /** Makes a call into an SDK. Only now can it be told who makes it, and its request may leave much later. */
  enter<Result>(handed: Handed, call: () => Result): Result {
    const owner = this.#known && guard(() => this.#objects.find(handed) ?? this.#onStack);
    if (!owner) return call();
    guard(() => {
      const list = listIn(handed);
      if (!list) return;
      this.#catchUp();
      this.#known?.content.name(list.flat(), owner);
    });
    return this.#withOnStack(owner, call);
  }

  /** `work`, which will have the owner on the stack now, and know the named lists as they are now. */
  asOnThisStack(work: () => void): () => void {
    const owner = this.#onStack;
    this.#readLists();
    return () => {
      const wasLate = this.#isLate;
      this.#isLate = true;
      guard(() => this.#withOnStack(owner, work));
      this.#isLate = wasLate;
    };
  }

  /** Gives a run the owner and the label of the call that is beginning it. */
  beginRun(run: object): void {
    if (this.#onStack) this.#objects.set(run, this.#onStack);
    if (this.#known) this.#labelsOfRuns.set(run, this.#label.getStore());
  }

  /** A copy of `fields` that carries the owner of the call that is being made, if that has one. */
  carrying(fields: object | undefined): object | undefined {
    return this.#onStack && withOwner(fields, this.#onStack);
  }

  /** The origin with its sure owner and its label. `parts` are the last of its context; with `areAll`, all of a request. */
  named<Facts extends Origin>(origin: Facts, parts?: () => readonly SeenPart[], areAll = false): Facts {
    const own = plainIds(origin.conversation);
    // An SDK or `traceCompaction` may be what names the app's users.
    if (own?.userId !== undefined) this.#known ??= new Known();
    const known = this.#known;
    if (!known || own?.userId !== undefined) return { ...origin, conversation: own };
    if (parts) this.#readLists();
    const run = origin.run ?? origin.thread;
    const label = run && this.#labelsOfRuns.has(run) ? this.#labelsOfRuns.get(run) : this.#label.getStore();
    const owner =
      this.#objects.find([run]) ??
      this.#onStack ??
      (parts && known.content.ownerOf(parts())) ??
      (parts && areAll ? known.content.senderOf(parts(), label) : undefined);
    // With no user, an id that the app gives with one would be filed where that user's deletion does not look.
    const lacksUser = label?.userId !== undefined || (own && known.idsWithUser.has(own.id));
    const unnamed = { ...origin, conversation: own, label, isUnowned: !own || lacksUser };
    return owner ? ownedBy(owner, unnamed) : unnamed;
  }

  /** An owner follows its history. Where that is too short to be sure of, the label may bear it out. */
  following<Facts extends Origin>(origin: Facts, continued: Continued | undefined): Facts {
    const known = this.#known;
    const owner = continued && known?.byManifest.get(continued.manifestId);
    if (!owner || !known) return origin;
    const { namedBy, label, isUnowned } = origin;
    const isNamedAgain = !isUnowned && namedBy !== undefined && isSameOwner(namedBy, owner);
    if (isNamedAgain && continued.asksAnew && namedBy !== owner && !namedBy.wasNamedEarlier)
      known.namedEachTurn.add(owner).add(namedBy);
    if (!known.content.holds(owner)) return origin;
    // What content alone has shown may yet be withdrawn, so the earlier evidence is kept.
    if (!isUnowned) return isNamedAgain && known.content.holds(namedBy) ? { ...origin, namedBy: owner } : origin;
    const isBorneOut = continued.isPlainTurn && label !== undefined && isSameOwner(label, owner);
    // A guest may have been given the same answers, from a cache or as a shared conversation.
    const mayBeGuest = continued.asksAnew && known.namedEachTurn.has(owner);
    return isBorneOut || (!mayBeGuest && continued.isRare()) ? ownedBy(owner, origin) : origin;
  }

  /** A history has gone on in this manifest. */
  keep(manifestId: string, { namedBy }: Origin): void {
    this.#known?.byManifest.set(manifestId, namedBy);
  }

  /** Counts a request against the content that is named. Gives what takes that back. */
  count(parts: () => readonly SeenPart[], { namedBy }: Origin): (() => void) | undefined {
    // What a list has gained is named first, so that this request uses that naming up.
    this.#readLists();
    return this.#known?.content.count(parts(), namedBy);
  }

  /** Names the request of a call that a layer further down will report. */
  lend(parts: readonly SeenPart[], owner: ConversationRef): void {
    this.#known?.content.nameParts(parts, owner);
  }

  clear(): void {
    this.#known = undefined;
  }

  #readLists(): void {
    if (!this.#isLate) this.#known?.content.readWatched(this.#catchUp);
  }

  #note({ id, userId }: ConversationRef): Known {
    if (!this.#known) this.#catchUp();
    this.#known ??= new Known();
    if (userId !== undefined) this.#known.idsWithUser.set(id, true);
    return this.#known;
  }

  #withOnStack<Result>(owner: ConversationRef | undefined, work: () => Result): Result {
    const outer = this.#onStack;
    this.#onStack = owner;
    try {
      return work();
    } finally {
      this.#onStack = outer;
    }
  }
}

function plainIds(conversation: ConversationRef | undefined): ConversationRef | undefined {
  const [id, userId, appName, branch] = (['id', 'userId', 'appName', 'branch'] as const).map((name) =>
    idOf(conversation?.[name]),
  );
  return id === undefined ? undefined : { id, userId, appName, branch };
}

/** `withConversation` only adds the user to an SDK's own id. Under `setOwner`'s, that id tells its histories apart. */
function ownedBy<Facts extends Origin>(owner: ConversationRef, origin: Facts): Facts {
  const { conversation: own = owner } = origin;
  const isReplaced = owner.overridesSdk && own.id !== owner.id;
  const ids = isReplaced ? { id: owner.id, branch: `${own.id} ${own.branch ?? ''}` } : undefined;
  return { ...origin, conversation: { ...own, ...ids, userId: owner.userId }, namedBy: owner, isUnowned: false };
}
