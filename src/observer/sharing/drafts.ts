import { guard } from '../../base/guard.js';
import { companionsOf, sharedKeysOf } from '../../conversation/shared-keys.js';
import type { StateStore } from '../../conversation/store.js';
import type { Manifest } from '../../model/manifest.js';
import type { ManifestChange, SharedState } from '../../model/shared-state.js';
import type { Patience } from './patience.js';

/** A request is written together with its reply, unless that takes this long or so many are waiting. */
const [MAX_HOLD_MS, MAX_HELD] = [120_000, 1024];
/** Any request with no reply in it may be a summariser's, but most are the first turn of a conversation. */
const MAX_SHOWN_UNASKED = 1024;

/** What this process has made of a manifest since it last read or wrote it. */
interface Draft {
  readonly base: Manifest | undefined;
  readonly next: Manifest | undefined;
  readonly waiting: ((isSaved: boolean) => void)[];
}

/** A manifest that lost a race, without the compaction that it found, since that was not told. */
const outrun = (manifest: Manifest, base: Manifest | undefined, id: string): Manifest => ({
  ...manifest,
  id,
  last: undefined,
  unconfirmed: undefined,
  summaries: base?.summaries ?? [],
  forgotten: base?.forgotten ?? [],
});

/** The changes that this process has made to its own copy, on their way to the shared store. */
export class Drafts {
  readonly #local: StateStore;
  readonly #state: SharedState;
  readonly #patience: Patience;
  readonly #drafts = new Map<string, Draft>();
  readonly #writing = new Map<string, { readonly draft: Draft; readonly done: Promise<void> }>();
  readonly #held = new Map<string, NodeJS.Timeout>();

  constructor(local: StateStore, state: SharedState, patience: Patience) {
    this.#local = local;
    this.#state = state;
    this.#patience = patience;
  }

  /** Whether the copy here is newer than the store's. */
  has(id: string): boolean {
    return this.#drafts.has(id) || this.#writing.has(id);
  }

  /** With no manifest, it deletes. */
  set(id: string, next: Manifest | undefined, shown?: ArrayLike<number>): void {
    const { base, waiting } = this.#drafts.get(id) ?? { base: this.#local.get(id), waiting: [] };
    this.#drafts.set(id, { base, next, waiting });
    if (next) this.#local.save(next, shown);
    else this.#local.delete(id);
  }

  /** `tell` learns whether the store took the changes so far. It does not if another process made its own first. */
  whenSaved(id: string, tell: (isSaved: boolean) => void): void {
    const draft = this.#drafts.get(id) ?? this.#writing.get(id)?.draft;
    if (draft) draft.waiting.push(tell);
    else tell(true);
  }

  hold(id: string): void {
    this.release(id);
    this.#held.set(id, setTimeout(() => this.#letGo(id), MAX_HOLD_MS).unref());
    if (this.#held.size > MAX_HELD) this.#letGo(this.#held.keys().next().value as string);
  }

  release(id: string): void {
    clearTimeout(this.#held.get(id));
    this.#held.delete(id);
  }

  /** Writes what is not held. A deletion is not worth a round trip, and goes with the next write. */
  commit(): void {
    const due = [...this.#drafts].filter(([id]) => !this.#held.has(id));
    if (due.some(([, { next }]) => next)) for (const [id] of due) this.#write(id);
  }

  /** Writes all that has changed by now. */
  async flush(): Promise<void> {
    const ids = new Set([...this.#drafts.keys(), ...this.#writing.keys()]);
    const written = [...ids].map(async (id) => {
      const earlier = this.#writing.get(id);
      if (earlier) await earlier.done;
      this.#write(id);
      await this.#writing.get(id)?.done;
    });
    await Promise.all(written);
  }

  #letGo(id: string): void {
    this.release(id);
    this.#write(id);
  }

  /** One write of a manifest at a time, since each rests on the last. */
  #write(id: string): void {
    const draft = this.#drafts.get(id);
    if (!draft || this.#writing.has(id)) return;
    this.#drafts.delete(id);
    const done: Promise<void> = this.#patience
      .ask(() => this.#state.write(this.#changeOf(id, draft)))
      .then((isSaved) => {
        this.#writing.delete(id);
        const later = this.#drafts.get(id);
        const waiting = [...draft.waiting, ...(isSaved ? [] : (later?.waiting ?? []))];
        if (!isSaved) {
          this.#drafts.delete(id);
          this.#local.delete(id);
        }
        const { next } = later ?? draft;
        // Another user with the same words may have been first, and then this history goes on all the same.
        const branch = isSaved === false && next ? outrun(next, draft.base, crypto.randomUUID()) : undefined;
        if (branch) this.set(branch.id, branch);
        for (const tell of waiting) guard(() => tell(isSaved === true));
        if (!this.#held.has(id)) this.#write(id);
        if (!branch) return undefined;
        this.#write(branch.id);
        return this.#writing.get(branch.id)?.done;
      });
    this.#writing.set(id, { draft, done });
  }

  #changeOf(id: string, { base, next }: Draft): ManifestChange {
    const keys = sharedKeysOf(next);
    const formerKeys = sharedKeysOf(base).filter((key) => !keys.includes(key));
    const companions = next ? companionsOf(this.#local, next) : [];
    const shown = next?.revision === 0 || next?.asks === 'summary' ? this.#local.shownTo(id) : undefined;
    const isWanted = next?.asks === 'summary' || companions.length > 0 || (shown?.length ?? 0) <= MAX_SHOWN_UNASKED;
    return {
      id,
      base,
      next: next && { manifest: next, shown: isWanted ? shown : undefined },
      keys,
      formerKeys,
      companions,
    };
  }
}
