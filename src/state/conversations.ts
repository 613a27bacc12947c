import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { ConversationRef, Origin } from '../adapter/reporter.js';
import type { Fingerprint } from '../items/fingerprint.js';
import { Conversation } from './conversation.js';
import type { Miss } from './lost-calls.js';
import { byWorth, type Clues, MAX_STRANDS, strandContinuedBy } from './strands.js';

type OnMisses = (misses: readonly Miss[], conversationId: string | undefined) => void;

const MAX_BYTES = 16 * 2 ** 20;
const MAX_LINKS = 10_000;
/** Two conversations made the same summary, so it leads to neither. */
const AMBIGUOUS = '';

/** Bounded state for each conversation. The least recently used is forgotten, and its continuity is then absent. */
export class Conversations {
  readonly #byKey = new LRUCache<string, { conversation: Conversation; bytes: number }>({
    maxSize: MAX_BYTES,
    sizeCalculation: (entry) => entry.bytes,
  });
  /** From a summary's fingerprint, or from the id of a reply. */
  readonly #links = new LRUCache<Fingerprint | string, string>({ maxSize: MAX_LINKS, sizeCalculation: () => 1 });
  readonly #byThread = new WeakMap<object, Conversation>();
  readonly #onMisses: OnMisses;
  #clock = 0;

  constructor(onMisses: OnMisses) {
    this.#onMisses = onMisses;
  }

  /** The state for a conversation's id, or for the strand of it that the clues point to. Call `save` after a change. */
  of(ref: ConversationRef, clues: Clues = {}, thread?: object): Conversation {
    const { id, isShared } = ref;
    const name = JSON.stringify([ref.appName, ref.userId, id, ref.branch]);
    const keys = Array.from({ length: MAX_STRANDS }, (_, slot) => `${slot}${name}`);
    const strands = keys.flatMap((key) => this.#byKey.get(key)?.conversation ?? []).sort(byWorth);
    const bound = strands.find((strand) => thread && strand === this.#byThread.get(thread));
    const mayBranch = isShared && clues.history !== undefined;
    const known =
      bound ??
      (mayBranch || strands.length > 1 ? strandContinuedBy(clues, strands) : undefined) ??
      (mayBranch ? undefined : strands[0]);

    const freeKey = (): string => keys.find((key) => !this.#byKey.has(key)) ?? (strands.at(-1) as Conversation).key;
    const conversation = known ?? this.#create(freeKey(), id);
    conversation.usedAt = ++this.#clock;
    // Only one layer of a run may know its id. Without a history, which strand it is may be a guess.
    if (thread && (!isShared || clues.history)) this.#byThread.set(thread, conversation);
    return conversation;
  }

  /** Without an id, a conversation is known by its thread, by the reply that it follows, or by its summary. */
  find(origin: Origin & Clues, context?: () => readonly Fingerprint[]): Conversation | undefined {
    const { conversation: ref, thread, follows } = origin;
    if (ref) return this.of(ref, origin, thread);
    const known = thread && this.#byThread.get(thread);
    if (known) return known;

    const links = this.#links.size === 0 ? [] : [follows, ...(context?.() ?? [])];
    const link = links.findLast((candidate) => candidate !== undefined && this.#links.has(candidate));
    const key = link === undefined ? undefined : this.#links.get(link);
    const linked = key ? this.#byKey.get(key)?.conversation : undefined;
    if (!thread) return linked;
    const conversation = linked ?? this.unnamed();
    this.#byThread.set(thread, conversation);
    return conversation;
  }

  unnamed(): Conversation {
    return this.#create(randomUUID(), undefined);
  }

  isSummary(print: Fingerprint): boolean {
    return this.#links.has(print);
  }

  linkSummary(print: Fingerprint, conversation: Conversation): void {
    this.#link(print, conversation);
  }

  /** Only its last reply leads to a conversation: a request that follows an earlier one is another branch. */
  linkReply(handle: string, conversation: Conversation): void {
    if (conversation.handle !== undefined) this.#links.delete(conversation.handle);
    conversation.handle = handle;
    this.#link(handle, conversation);
  }

  save(conversation: Conversation): void {
    const { key, bytes, canBeFound } = conversation;
    const saved = this.#byKey.peek(key);
    if (canBeFound && (saved?.bytes !== bytes || saved.conversation !== conversation))
      this.#byKey.set(key, { conversation, bytes });
  }

  /** In a method of its own, so that the closure holds on to nothing of the request. */
  #create(key: string, id: string | undefined): Conversation {
    return new Conversation(key, id !== undefined, (misses) => this.#onMisses(misses, id));
  }

  #link(link: Fingerprint | string, conversation: Conversation): void {
    const linked = this.#links.get(link) ?? conversation.key;
    this.#links.set(link, linked === conversation.key ? linked : AMBIGUOUS);
    conversation.canBeFound = true;
  }
}
