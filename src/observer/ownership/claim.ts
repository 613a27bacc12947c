import { fieldsOf, isFields } from '../../base/values.js';
import type { ConversationRef } from '../../model/observation.js';

/** One call of `withConversation`. Its async context only claims the work in it: a queue runs other callers' jobs there. */
export class Claim {
  readonly ref: ConversationRef;
  /** By the clock of `Claims`, which ticks as each one opens or ends. */
  readonly openedAt: number;
  hasEnded = false;
  /** Whether a run has begun in its context, whoever's it was. */
  hasRun = false;
  /** The id that an SDK had for its own work, which need not be the app's. */
  sdkId: string | undefined;
  #list: WeakRef<object> | undefined;
  #newest: WeakRef<object>[] = [];

  constructor(ref: ConversationRef, openedAt: number) {
    this.ref = ref;
    this.openedAt = openedAt;
  }

  hasId(id: string): boolean {
    return id === this.ref.id || id === this.sdkId;
  }

  /** Notes a message list that is its own. Two entries, since one may be a reminder that every user is sent. */
  sent(list: readonly unknown[]): void {
    this.#list = new WeakRef(list);
    this.#newest = list
      .slice(-2)
      .filter(isFields)
      .filter((entry) => !isInstruction(entry))
      .map((entry) => new WeakRef(entry));
  }

  /** By identity: two users may well say the same. */
  isContinuedBy(list: readonly unknown[]): boolean {
    const holdsNewest = this.#newest.length > 0 && this.#newest.every((entry) => list.includes(entry.deref()));
    return holdsNewest || list === this.#list?.deref();
  }
}

/** One such object is often sent for every user. */
function isInstruction(entry: object): boolean {
  const { role, type } = fieldsOf(entry);
  return role === 'system' || role === 'developer' || type === 'system';
}

export const isSameOwner = (one: ConversationRef, other: ConversationRef): boolean =>
  one.id === other.id && one.userId === other.userId;
