// A queue, a bundle or a bare `fetch` hides the list that was named, and shows only a request with the same messages. So a
// named list is remembered by the hashes of its last few. They name a history only while no second request has had them.
// Otherwise they name just one request that has nothing else in it, which is as good as the one that they were meant for.

import { LRUCache } from 'lru-cache';
import { isModelPart, lastPartsOf, type SeenPart } from '../../engine/parts.js';
import { combine } from '../../engine/text/hash.js';
import { historyOf } from '../../formats/history.js';
import type { Hash } from '../../model/manifest.js';
import { type ConversationRef, isSameOwner } from '../../model/observation.js';

/** In characters. Anybody may say less. A request that has more than the named messages needs the second. */
const [MIN_LENGTH, MIN_LENGTH_IF_PART] = [16, 64];
const MAX_TICKETS = 256;
const MAX_ENDINGS = 2 ** 16;
/** This many of the lists that were last named are read again when they have grown. */
const MAX_WATCHED = 256;

/** One naming of a list, until a request of its owner's has had those messages. */
interface Ticket {
  readonly owner: ConversationRef;
  isUsed: boolean;
}

interface Ending {
  /** How many requests have had it, without those that failed. */
  requests: number;
  /** An object of this ending's own, so that what rests on it can be withdrawn. */
  owner?: ConversationRef;
  /** The named list had nothing before it. */
  isWhole?: boolean;
  tickets?: Ticket[];
}

const isMessage = (part: SeenPart): boolean => isModelPart(part) || part.kind === 'user';

/** For the one, two or more messages that end at `end`, their key and length. */
function keysAt(parts: readonly SeenPart[], end: number): { key: Hash; length: number }[] {
  let [key, length] = [0, 0];
  const messages = parts.slice(0, end + 1).filter(isMessage);
  return messages.reverse().map((part) => {
    [key, length] = [combine(key, part.hash), length + part.length];
    return { key, length };
  });
}

/** The newest question, and the model's last words. An app may add reminders behind the first, or the first behind the second. */
function endsOf(parts: readonly SeenPart[]): number[] {
  const answer = parts.findLastIndex(isModelPart);
  const isQuestion = ({ kind }: SeenPart, index: number): boolean => index > answer && kind === 'user';
  const question = answer < 0 ? parts.findLastIndex(isQuestion) : parts.findIndex(isQuestion);
  return [question, answer].filter((end) => end >= 0);
}

/** Apart from `count`, whose parts it would keep alive. */
const uncounting = (endings: Ending[], used: Ticket[]) => (): void => {
  for (const ticket of used.splice(0)) ticket.isUsed = false;
  for (const ending of endings.splice(0)) ending.requests--;
};

export class NamedContent {
  readonly #endings = new LRUCache<Hash, Ending>({ max: MAX_ENDINGS });
  readonly #withdrawn = new WeakSet<ConversationRef>();
  readonly #watched: {
    readonly list: WeakRef<readonly unknown[]>;
    readonly owner: ConversationRef;
    last: WeakRef<object>;
  }[] = [];

  /** Names what a list holds now. */
  name(list: readonly unknown[], owner: ConversationRef): void {
    this.nameParts(lastPartsOf(historyOf(list)), owner);
  }

  nameParts(parts: readonly SeenPart[], owner: ConversationRef): void {
    const keys = keysAt(parts, endsOf(parts)[0] ?? -1);
    const ticket = { owner, isUsed: false };
    keys.forEach(({ key }, index) => {
      const ending = this.#endingOf(key);
      const others = ending.tickets?.filter((each) => !each.isUsed && !isSameOwner(each.owner, owner)) ?? [];
      ending.tickets = [...others.slice(-MAX_TICKETS), ticket];
      if (ending.owner && !isSameOwner(ending.owner, owner)) this.#withdrawn.add(ending.owner);
      else if (!ending.owner && ending.requests === 0)
        Object.assign(ending, { owner: { ...owner }, isWhole: index === keys.length - 1 });
    });
  }

  /** Names what it holds now, and what is added to it later. */
  watch(list: readonly unknown[], owner: ConversationRef): void {
    const known = this.#watched.findIndex((each) => each.list.deref() === list);
    if (known >= 0 || this.#watched.length === MAX_WATCHED) this.#watched.splice(Math.max(0, known), 1);
    this.#watched.push({ list: new WeakRef(list), owner, last: markOf(list) });
    this.name(list, owner);
  }

  /** The owner of the list that ends as these parts do. */
  ownerOf(parts: readonly SeenPart[]): ConversationRef | undefined {
    for (const end of endsOf(parts)) {
      for (const [index, { key, length }] of keysAt(parts, end).reverse().entries()) {
        const { owner, isWhole, requests } = this.#endings.peek(key) ?? {};
        if (!owner || !(isWhole || index === 0)) continue;
        const isAll = index === 0 && end === parts.findLastIndex(isMessage);
        const isTelling = requests === 0 && length >= (isAll ? MIN_LENGTH : MIN_LENGTH_IF_PART);
        return isTelling && this.holds(owner) ? owner : undefined;
      }
    }
    return undefined;
  }

  /** For a request that is no more than these parts, an owner who has named the same and not yet sent them. */
  senderOf(parts: readonly SeenPart[], label: ConversationRef | undefined): ConversationRef | undefined {
    const whole = parts.every(isMessage) ? keysAt(parts, parts.length - 1).at(-1) : undefined;
    const open = this.#endings.peek(whole?.key ?? 0)?.tickets?.filter(({ isUsed }) => !isUsed) ?? [];
    const ticket = open.find(({ owner }) => label && isSameOwner(owner, label)) ?? open[0];
    // The reply may go to another of them, so this owner does not follow the history.
    const owner = ticket && { ...ticket.owner };
    if (owner) this.#withdrawn.add(owner);
    return owner;
  }

  /** Counts a request. Gives the function that takes it back, for one that failed and may be sent again. */
  count(parts: readonly SeenPart[], sender: ConversationRef | undefined): () => void {
    const endings = endsOf(parts).flatMap((end) => keysAt(parts, end).map(({ key }) => this.#endingOf(key)));
    for (const ending of endings) if (++ending.requests > 1 && ending.owner) this.#withdrawn.add(ending.owner);
    const isSenders = ({ owner, isUsed }: Ticket): boolean =>
      !isUsed && sender !== undefined && isSameOwner(owner, sender);
    const used = endings.flatMap(({ tickets = [] }) => tickets.filter(isSenders));
    for (const ticket of used) ticket.isUsed = true;
    return uncounting(endings, used);
  }

  /** Whether nothing has since shown that the content by which this owner was found may be another's. */
  holds(owner: ConversationRef): boolean {
    return !this.#withdrawn.has(owner);
  }

  #endingOf(key: Hash): Ending {
    const ending = this.#endings.get(key) ?? { requests: 0 };
    this.#endings.set(key, ending);
    return ending;
  }

  /** Names what the watched lists have gained, each time after `beforeNaming`. */
  readWatched(beforeNaming: () => void): void {
    for (const watched of this.#watched) {
      const list = watched.list.deref();
      if (!list || isMarked(list, watched.last)) continue;
      watched.last = markOf(list);
      const parts = lastPartsOf(historyOf(list));
      // A list that has had its answer may never be sent again, so no request of its own would correct a wrong match.
      if (isModelPart(parts.at(-1) ?? { kind: 'reply' })) continue;
      beforeNaming();
      this.nameParts(parts, { ...watched.owner, wasNamedEarlier: true });
    }
  }
}

/** A list that slides keeps its length, so it is known by its last entry, which must not be kept alive. */
const markOf = (list: readonly unknown[]): WeakRef<object> => new WeakRef(Object(list.at(-1) ?? list));

const isMarked = (list: readonly unknown[], mark: WeakRef<object>): boolean => mark.deref() === (list.at(-1) ?? list);
