// A queue, a bundle or a bare `fetch` hides the list that was named, and shows only a request with the same messages. So a
// named list is remembered by the hashes of its last few. They name a request only while no second request has had them.

import { LRUCache } from 'lru-cache';
import { isModelPart, lastPartsOf, type SeenPart } from '../../engine/parts.js';
import { combine } from '../../engine/text/hash.js';
import { historyOf } from '../../formats/history.js';
import type { Hash } from '../../model/manifest.js';
import { type ConversationRef, isSameOwner } from '../../model/observation.js';

/** How many messages a key takes in, at most. */
const DEPTH = 3;
/** In characters. Anybody may say less, and no reason to doubt it would be seen in time. */
const MIN_LENGTH = 16;
const MAX_ENDINGS = 2 ** 15;
/** This many of the lists that were last named are read again when they have grown. */
const MAX_WATCHED = 256;

interface Ending {
  /** How many requests have had it, without those that failed. */
  requests: number;
  /** An object of this ending's own, so that what rests on it can be withdrawn. */
  owner?: ConversationRef;
  /** The named list had nothing before it. */
  isWhole?: boolean;
}

/** The keys of the one, two and three messages that end at `end`, as far as there are so many. */
function keysAt(parts: readonly SeenPart[], end: number): (Hash | undefined)[] {
  const messages = parts.slice(0, end + 1).filter((part) => isModelPart(part) || part.kind === 'user');
  let [key, length] = [0, 0];
  return messages
    .slice(-DEPTH)
    .reverse()
    .map((part) => {
      [key, length] = [combine(key, part.hash), length + part.length];
      return length < MIN_LENGTH ? undefined : key;
    });
}

/** The newest question, and the model's last words. An app may add reminders behind the first, or the first behind the second. */
function endsOf(parts: readonly SeenPart[]): number[] {
  const answer = parts.findLastIndex(isModelPart);
  const isQuestion = ({ kind }: SeenPart, index: number): boolean => index > answer && kind === 'user';
  const question = answer < 0 ? parts.findLastIndex(isQuestion) : parts.findIndex(isQuestion);
  return [question, answer].filter((end) => end >= 0);
}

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
    keys.forEach((key, index) => {
      const ending = key === undefined ? undefined : this.#endingOf(key);
      if (ending?.owner && !isSameOwner(ending.owner, owner)) this.#withdrawn.add(ending.owner);
      else if (ending && !ending.owner && ending.requests === 0)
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
    this.#readWatched();
    for (const end of endsOf(parts)) {
      const keys = keysAt(parts, end);
      for (let index = keys.length - 1; index >= 0; index--) {
        const { owner, isWhole, requests } = this.#endings.peek(keys[index] ?? 0) ?? {};
        if (owner && (isWhole || index === keys.length - 1))
          return requests === 0 && this.holds(owner) ? owner : undefined;
      }
    }
    return undefined;
  }

  /** Counts a request. Gives the function that takes it back, for one that failed and may be sent again. */
  count(parts: readonly SeenPart[]): () => void {
    const endings = endsOf(parts).flatMap((end) =>
      keysAt(parts, end).flatMap((key) => (key === undefined ? [] : this.#endingOf(key))),
    );
    for (const ending of endings) if (++ending.requests > 1 && ending.owner) this.#withdrawn.add(ending.owner);
    return () => {
      for (const ending of endings.splice(0)) ending.requests--;
    };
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

  #readWatched(): void {
    for (const watched of this.#watched) {
      const list = watched.list.deref();
      if (!list || isMarked(list, watched.last)) continue;
      watched.last = markOf(list);
      this.name(list, watched.owner);
    }
  }
}

/** A list that slides keeps its length, so it is known by its last entry, which must not be kept alive. */
const markOf = (list: readonly unknown[]): WeakRef<object> => new WeakRef(Object(list.at(-1) ?? list));

const isMarked = (list: readonly unknown[], mark: WeakRef<object>): boolean => mark.deref() === (list.at(-1) ?? list);
