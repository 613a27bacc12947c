// Only the next request shows an inferred compaction, and by then the app may have thrown away what it lost. So, with
// an archive, the last request and reply of each history are held in memory.

import { LRUCache } from 'lru-cache';
import { NONE } from '../../base/lists.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { ArchiveScope } from '../../model/archive.js';
import type { Item } from '../../model/item.js';
import type { Hash } from '../../model/manifest.js';
import type { Origin } from '../../model/observation.js';
import type { Aftermath, LostItem } from './entry.js';

const DEFAULT_MAX_BYTES = 64 * 2 ** 20;
/** An archive remembers a deletion for a day, and must still know of one when this is written. */
const MAX_AGE_MS = 12 * 3_600_000;

export const PAST_THE_CAP =
  'An inferred loss could not be archived, since the last requests of all conversations take more memory than the ' +
  'option `maxHeldBytes` allows. Raise it, or announce your compactions with traceCompaction.';

/** A copy that the app cannot reach. */
export interface HeldItem {
  readonly item: Item;
  /** Of its parts, as a manifest has them. */
  readonly hashes: readonly Hash[];
  readonly bytes: number;
}

interface Held {
  readonly owner: Pick<Origin, 'conversation' | 'isUnowned'>;
  /** Epoch milliseconds. If its conversation has been deleted since, none of it is stored. */
  readonly sentAt: number;
  readonly bytes: number;
}

export interface HeldRequest extends Held {
  readonly isDeleted?: boolean;
  readonly instructionsHash: Hash;
  readonly instructions: readonly HeldItem[];
  readonly items: readonly HeldItem[];
  readonly reply: readonly HeldItem[];
}

/** What an inferred compaction lost, until it is reported, which may be a request later. */
export interface HeldLoss extends Held {
  readonly lost: readonly LostItem[];
  /** Not where some of it is no longer held, or was sent only by another process. */
  readonly isWhole: boolean;
  readonly aftermath: Aftermath;
}

export const scopeOf = ({ conversation }: Held['owner']): ArchiveScope => ({
  conversationId: conversation?.id,
  userId: conversation?.userId,
  appName: conversation?.appName,
});

export const isSameScope = (one: ArchiveScope, other: ArchiveScope): boolean =>
  one.conversationId === other.conversationId && one.userId === other.userId && one.appName === other.appName;

const sizeOf = ({ bytes }: Held): number => Math.ceil(bytes) + 512;

const DELETED_LOSS = { lost: NONE, isWhole: true, aftermath: {} };
const DELETED_REQUEST = { isDeleted: true, instructionsHash: Number.NaN, instructions: NONE, items: NONE, reply: NONE };

class HeldRequests {
  /** Whether the cap has pushed anything out. */
  hasOverflowed = false;
  /** Has the requests held that were sent a moment ago, so that a deletion finds them too. */
  beforeDeletion = (): void => {};
  /** Requests by the id of their manifest, and losses by that of their compaction. */
  #held = this.#cache(DEFAULT_MAX_BYTES);

  #cache(maxSize: number): LRUCache<string, HeldRequest | HeldLoss> {
    return new LRUCache<string, HeldRequest | HeldLoss>({
      maxSize,
      sizeCalculation: sizeOf,
      dispose: (_held, _id, reason) => {
        this.hasOverflowed ||= reason === 'evict';
      },
    });
  }

  /** Another cap starts with nothing held. */
  limitTo(maxBytes = DEFAULT_MAX_BYTES): void {
    if (maxBytes !== this.#held.maxSize) this.#held = this.#cache(maxBytes);
  }

  request(manifestId: string): HeldRequest | undefined {
    const held = this.#fresh(manifestId);
    return held && 'items' in held ? held : undefined;
  }

  takeLoss(compactionId: string): HeldLoss | undefined {
    const held = this.#fresh(compactionId);
    this.#held.delete(compactionId);
    return held && 'lost' in held ? held : undefined;
  }

  set(id: string, held: HeldRequest | HeldLoss): void {
    this.hasOverflowed ||= sizeOf(held) > this.#held.maxSize;
    this.#held.set(id, held);
  }

  delete(id: string): void {
    this.#held.delete(id);
  }

  /** Their places stay, empty, since a loss that is not stored for this reason is no failure. */
  deleteConversation(scope: ArchiveScope): void {
    this.beforeDeletion();
    for (const [id, held] of [...this.#held.entries()]) {
      if (!isSameScope(scopeOf(held.owner), scope)) continue;
      const none = { owner: {}, sentAt: held.sentAt, bytes: 0 };
      this.#held.set(id, 'lost' in held ? { ...none, ...DELETED_LOSS } : { ...none, ...DELETED_REQUEST });
    }
  }

  clear(): void {
    if (this.#held.size > 0) this.#held.clear();
    this.hasOverflowed = false;
  }

  #fresh(id: string): HeldRequest | HeldLoss | undefined {
    const held = this.#held.get(id);
    if (held && Date.now() - held.sentAt < MAX_AGE_MS) return held;
    return void this.#held.delete(id);
  }
}

/** Global and versioned like the observer, so that a deletion through any copy of this package reaches it. */
const KEY = Symbol.for(`${PACKAGE_NAME}@${PACKAGE_VERSION}.held`);

export function heldRequests(): HeldRequests {
  if (!(KEY in globalThis)) Object.defineProperty(globalThis, KEY, { value: new HeldRequests() });
  return Reflect.get(globalThis, KEY);
}
