import { guard } from '../../base/guard.js';
import { claimOfStep, companionsOf, sharedKeysOf } from '../../conversation/shared-keys.js';
import type { StateStore } from '../../conversation/store.js';
import type { Hash, Manifest } from '../../model/manifest.js';
import type { ManifestChange, SharedState } from '../../model/shared-state.js';
import type { Patience } from './patience.js';

/** A request is written together with its reply, unless that takes this long or so many are waiting. */
const [MAX_HOLD_MS, MAX_HELD] = [120_000, 1024];
/** Any request with no reply in it may be a summariser's, but most are the first turn of a conversation. */
const MAX_SHOWN_UNASKED = 1024;

/** `isOutrun`: another process made the same step first, and tells of it. With neither, the store has not answered. */
export type Tell = (isSaved: boolean, isOutrun: boolean) => void;

/** What this process has made of a manifest since it last read or wrote it. */
interface Draft {
  readonly base: Manifest | undefined;
  readonly next: Manifest | undefined;
  readonly waiting: Tell[];
  readonly claims: Hash[];
}

/** A manifest that lost a race, without the compaction that it found, since that was not told. */
const outrun = (manifest: Manifest, base: Manifest | undefined): Manifest => ({
  ...manifest,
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
    const draft = this.#drafts.get(id) ?? { base: this.#local.get(id), waiting: [], claims: [] };
    this.#drafts.set(id, { ...draft, next });
    if (next) this.#local.save(next, shown);
    else this.#local.delete(id);
  }

  /** `tell` learns whether the store took the changes so far. It does not if another process made its own first. */
  whenSaved(id: string, tell: Tell): void {
    const draft = this.#drafts.get(id) ?? this.#writing.get(id)?.draft;
    if (draft) draft.waiting.push(tell);
    else tell(true, false);
  }

  claim(id: string, claim: Hash): void {
    this.#drafts.get(id)?.claims.push(claim);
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
    if (draft.base && draft.next && draft.next.revision > draft.base.revision)
      draft.claims.push(claimOfStep(draft.base));
    const done: Promise<void> = this.#patience
      .ask(() => this.#state.write(this.#changeOf(id, draft)))
      .then((result) => this.#written(id, draft, result));
    this.#writing.set(id, { draft, done });
  }

  #written(
    id: string,
    draft: Draft,
    result: Awaited<ReturnType<SharedState['write']>> | undefined,
  ): Promise<void> | undefined {
    this.#writing.delete(id);
    const { isSaved = false, isFirst = false } = result ?? {};
    const isTold = draft.claims.length > 0 ? isFirst : isSaved;
    if (isSaved && isTold) {
      for (const tell of draft.waiting) guard(() => tell(true, false));
      return void (this.#held.has(id) || this.#write(id));
    }

    // What has been made of it since shares its fate.
    const later = this.#drafts.get(id);
    this.#drafts.delete(id);
    if (isSaved && draft.next) this.#local.save(draft.next);
    else this.#local.delete(id);
    // Another user with the same words may have been first, so this history goes on all the same.
    const { next } = later ?? draft;
    const ownId = isSaved ? id : crypto.randomUUID();
    if (result && next) this.set(ownId, { ...(isTold ? next : outrun(next, draft.base)), id: ownId });
    for (const tell of [...draft.waiting, ...(later?.waiting ?? [])])
      guard(() => tell(isTold, !isTold && Boolean(result)));
    this.#write(ownId);
    return this.#writing.get(ownId)?.done;
  }

  #changeOf(id: string, { base, next, claims }: Draft): ManifestChange {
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
      claims,
    };
  }
}
