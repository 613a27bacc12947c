import { candidatesFor, keysOf, type Search } from '../../engine/store/shared-keys.js';
import { MAX_CANDIDATES, type StateStore } from '../../engine/store/store.js';
import type { Hash, Manifest } from '../../model/manifest.js';
import type { Listing, SharedState } from '../../model/shared-state.js';
import { Drafts } from './drafts.js';
import type { Patience } from './patience.js';

/** This process's copy of a shared store. It is fetched before steps are taken, which read and change it at once. */
export class Mirror implements StateStore {
  readonly isPartial = true;
  readonly drafts: Drafts;
  readonly #local: StateStore;
  readonly #state: SharedState;
  readonly #patience: Patience;
  /** While manifests are being read, those that have changed here since. One fetch runs at a time. */
  #overtaken: Set<string> | undefined;
  /** The keys of the last fetch under which the store has more than is here. One of many would seem to be alone. */
  #partlyKnown = new Set<Hash>();
  #hidden: Manifest | undefined;

  constructor(local: StateStore, state: SharedState, patience: Patience) {
    this.drafts = new Drafts(local, state, patience);
    this.#local = local;
    this.#state = state;
    this.#patience = patience;
  }

  get(id: string): Manifest | undefined {
    return id === this.#hidden?.id ? undefined : this.#local.get(id);
  }

  find(key: Hash, limit: number): Manifest[] {
    return this.#partlyKnown.has(key) ? [] : this.#local.find(key, limit).filter(({ id }) => id !== this.#hidden?.id);
  }

  count(key: Hash): number {
    return this.#partlyKnown.has(key) ? 0 : this.#local.count(key);
  }

  timesSaid(hash: Hash): number {
    return this.#local.timesSaid(hash);
  }

  timesWritten(phrase: number): number {
    return this.#local.timesWritten(phrase);
  }

  noteSaid(hashes: readonly Hash[], history: Manifest['parts'], written?: Int32Array): void {
    this.#local.noteSaid(hashes, history, written);
  }

  shownTo(id: string): Int32Array | undefined {
    return this.#local.shownTo(id);
  }

  save(manifest: Manifest, shown?: Int32Array): void {
    this.#overtaken?.add(manifest.id);
    const root = this.#hidden?.root ?? manifest.root;
    this.drafts.set(manifest.id, root === manifest.root ? manifest : { ...manifest, root }, shown);
  }

  delete(id: string): void {
    this.#overtaken?.add(id);
    this.drafts.set(id, undefined);
  }

  /** Runs `work` as if there were no such manifest. What it saves is a branch of that history, with no past. */
  without(hidden: Manifest | undefined, work: () => void): void {
    this.#hidden = hidden;
    work();
    this.#hidden = undefined;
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
    await this.#read([...wanted].filter((id) => !this.drafts.has(id)));
    const isWhole = ({ entries, isCrowded }: Listing): boolean =>
      !isCrowded && entries.every(([id = '']) => wanted.has(id));
    this.#partlyKnown = new Set(searches.flatMap(({ history }) => history).filter((key) => !isWhole(there(key))));
  }

  async #read(ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    const overtaken = new Set<string>();
    this.#overtaken = overtaken;
    const stored = await this.#patience.ask(() => this.#state.read(ids));
    this.#overtaken = undefined;
    // The most wanted is saved last, which makes it the newest.
    for (const [index, id] of stored ? [...ids.entries()].reverse() : []) {
      const each = stored?.[index];
      if (overtaken.has(id)) continue;
      if (each) this.#local.save(each.manifest, each.shown);
      else this.#local.delete(id);
    }
  }
}
