import type { ConversationRef } from '../../model/observation.js';

let opened = 0;

/** One call of `withConversation`. Its async context only claims the work in it: a queue runs other callers' jobs there. */
export class Claim {
  readonly number = ++opened;
  readonly ref: ConversationRef;
  readonly outer: Claim | undefined;
  hasEnded = false;
  /** How many runs have begun in its context, whoever's they were. */
  runs = 0;
  /** The latest model call or compaction that was its own. */
  work: { readonly isRunning: boolean } | undefined;
  /** The id that an SDK had for its own work, which need not be the app's. */
  sdkId: string | undefined;
  #list: WeakRef<object> | undefined;
  #newest: WeakRef<object>[] = [];

  constructor(ref: ConversationRef, outer?: Claim) {
    this.ref = ref;
    this.outer = outer;
  }

  isWithin(other: Claim): boolean {
    return this === other || (this.outer?.isWithin(other) ?? false);
  }

  /** Notes a message list that is its own. Two entries, since one may be a reminder that every user is sent. */
  sent(list: readonly unknown[]): void {
    this.#list = new WeakRef(list);
    this.#newest = list.slice(-2).flatMap((entry) => (entry instanceof Object ? new WeakRef(entry) : []));
  }

  /** By identity: two users may well say the same. */
  isContinuedBy(list: readonly unknown[]): boolean {
    const holdsNewest = this.#newest.length > 0 && this.#newest.every((entry) => list.includes(entry.deref()));
    return holdsNewest || list === this.#list?.deref();
  }
}

export const isSameOwner = (one: ConversationRef, other: ConversationRef): boolean =>
  one.id === other.id && one.userId === other.userId;
