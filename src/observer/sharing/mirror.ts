import { guard } from '../../base/guard.js';
import { MAX_CANDIDATES } from '../../conversation/match.js';
import type { MemoryStore } from '../../conversation/memory-store.js';
import { candidatesFor, companionsOf, keysOf, type Search, sharedKeysOf } from '../../conversation/shared-keys.js';
import type { StateStore } from '../../conversation/store.js';
import type { Hash, Manifest } from '../../model/manifest.js';
import type { Listing, ManifestChange, SharedState } from '../../model/shared-state.js';
import type { Patience } from './patience.js';

/** A request is written together with its reply, unless that takes this long or so many are waiting. */
const [MAX_HOLD_MS, MAX_HELD] = [120_000, 1024];
/** Any request with no reply in it may be a summariser's, but most are the first turn of a conversation. */
const MAX_SHOWN_UNASKED = 1024;

/** What this process has made of a manifest since it last read or wrote it. */
interface Draft {
  readonly base: Manifest | undefined;
  next: Manifest | undefined;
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

/** This process's copy of a shared store. Steps read and change it at once, and it fetches and writes around them. */
export class Mirror implements StateStore {
  readonly #local: MemoryStore;
  readonly #state: SharedState;
  readonly #patience: Patience;
  readonly #drafts = new Map<string, Draft>();
  readonly #writing = new Map<string, { readonly draft: Draft; readonly done: Promise<void> }>();
  readonly #held = new Map<string, NodeJS.Timeout>();
  /** For each read that is under way, the manifests that have changed here since it began. */
  readonly #overtaken = new Set<Set<string>>();

  /** The keys of the last fetch under which the store has more than is here. One of many would seem to be alone. */
  #partlyKnown = new Set<Hash>();

  constructor(local: MemoryStore, state: SharedState, patience: Patience) {
    this.#local = local;
    this.#state = state;
    this.#patience = patience;
  }

  get(id: string): Manifest | undefined {
    return this.#local.get(id);
  }

  find(key: Hash, limit: number): Manifest[] {
    return this.#partlyKnown.has(key) ? [] : this.#local.find(key, limit);
  }

  shownTo(id: string): ArrayLike<number> | undefined {
    return this.#local.shownTo(id);
  }

  save(manifest: Manifest, shown?: ArrayLike<number>): void {
    this.#draftOf(manifest.id).next = manifest;
    this.#local.save(manifest, shown);
  }

  delete(id: string): void {
    this.#draftOf(id).next = undefined;
    this.#local.delete(id);
  }

  /** Brings up to date all that these searches may find. */
  async fetch(searches: readonly Search[]): Promise<void> {
    this.#partlyKnown.clear();
    const keys = [...new Set(searches.flatMap(keysOf))];
    const found = await this.#patience.ask(() => this.#state.find(keys));
    if (!found) return;
    const listings = new Map(keys.map((key, index) => [key, found[index]]));
    const there = (key: Hash): Listing => listings.get(key) as Listing;
    // One that is filed here but not there has moved on in another process.
    const here = (key: Hash): Listing => ({
      ...there(key),
      entries: this.find(key, MAX_CANDIDATES).map(({ id }) => [id]),
    });
    const wanted = new Set(
      searches.flatMap((search) => [there, here].flatMap((where) => candidatesFor(search, where))),
    );
    await this.#read([...wanted].filter((id) => !this.#drafts.has(id) && !this.#writing.has(id)));
    const isWhole = ({ entries, isCrowded }: Listing): boolean =>
      !isCrowded && entries.every(([id = '']) => wanted.has(id));
    this.#partlyKnown = new Set(searches.flatMap(({ history }) => history).filter((key) => !isWhole(there(key))));
  }

  async #read(ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    const overtaken = new Set<string>();
    this.#overtaken.add(overtaken);
    const stored = await this.#patience.ask(() => this.#state.read(ids));
    this.#overtaken.delete(overtaken);
    // The most wanted is saved last, which makes it the newest.
    for (const [index, id] of stored ? [...ids.entries()].reverse() : []) {
      const each = stored?.[index];
      if (overtaken.has(id)) continue;
      if (each) this.#local.save(each.manifest, each.shown);
      else this.#local.delete(id);
    }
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

  #draftOf(id: string): Draft {
    const draft = this.#drafts.get(id) ?? { base: this.#local.get(id), next: undefined, waiting: [] };
    this.#drafts.set(id, draft);
    for (const ids of this.#overtaken) ids.add(id);
    return draft;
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
        if (branch) this.save(branch);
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
    const companions = next ? companionsOf(this, next) : [];
    const shown = next?.revision === 0 || next?.asks === 'summary' ? this.shownTo(id) : undefined;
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
