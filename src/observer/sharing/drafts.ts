import { guard } from '../../base/guard.js';
import { claimOfStep } from '../../engine/store/claims.js';
import { companionsOf, sharedKeysOf } from '../../engine/store/shared-keys.js';
import type { StateStore } from '../../engine/store/store.js';
import type { Hash, Manifest } from '../../model/manifest.js';
import type { ManifestChange, SharedState, Written } from '../../model/shared-state.js';
import type { Patience } from './patience.js';

/** A request is written together with its reply, unless that takes this long or so many are waiting. */
const [MAX_HOLD_MS, MAX_HELD] = [120_000, 1024];
/** Any request with no reply in it may be a summariser's, but most are the first turn of a conversation. */
const MAX_SHOWN_OF_NO_HISTORY = 2048;

/** `isOutrun`: another process was first, and tells of it. With neither, the store has not answered. */
export type Tell = (isFirst: boolean, isOutrun: boolean) => void;

/** What this process has made of a manifest since it last read or wrote it. */
interface Draft {
  readonly base: Manifest | undefined;
  readonly next: Manifest | undefined;
  /** One with no claim of its own goes by the step's. */
  readonly waiting: { readonly tell: Tell; readonly claim: Hash | undefined }[];
}

/** An inferred compaction that a rival told has another id there, so nothing may refer to this one. */
function withoutUntold(manifest: Manifest, base: Manifest | undefined): Manifest {
  const { last } = manifest;
  // One that waits has been told by nobody, and only one branch of a history can confirm it.
  if (!last?.isInferred || last.id === base?.last?.id || manifest.waiting) return manifest;
  const { summaries = [], forgotten = [] } = base ?? {};
  return { ...manifest, last: undefined, summaries, forgotten };
}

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
  set(id: string, next: Manifest | undefined, shown?: Int32Array): void {
    const draft = this.#drafts.get(id) ?? { base: this.#local.get(id), waiting: [] };
    this.#drafts.set(id, { ...draft, next });
    if (next) this.#local.save(next, shown);
    else this.#local.delete(id);
  }

  /** `tell` learns whether this process was the first to make the changes so far, or else to make `claim`. */
  whenSaved(id: string, tell: Tell, claim?: Hash): void {
    const draft = this.#drafts.get(id) ?? this.#writing.get(id)?.draft;
    if (draft) draft.waiting.push({ tell, claim });
    else tell(true, false);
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
    const { base, next, waiting } = draft;
    const stepClaim = base && next && next.revision > base.revision ? claimOfStep(base) : undefined;
    const claims = [...new Set([stepClaim, ...waiting.map(({ claim }) => claim)])].filter((each) => each !== undefined);
    const done: Promise<void> = this.#patience
      .ask(() => this.#state.write(this.#changeOf(id, draft, claims)))
      .then((result) => {
        this.#writing.delete(id);
        return result ? this.#written(id, draft, result, stepClaim) : this.#drop(id, draft);
      });
    this.#writing.set(id, { draft, done });
  }

  /** What has been made of it since shares its fate. */
  #drop(id: string, draft: Draft): void {
    const waiting = [...draft.waiting, ...(this.#drafts.get(id)?.waiting ?? [])];
    this.#drafts.delete(id);
    this.#local.delete(id);
    for (const { tell } of waiting) guard(() => tell(false, false));
  }

  #written(id: string, draft: Draft, { isSaved, won }: Written, stepClaim?: Hash): Promise<void> | undefined {
    const isFirst = (claim = stepClaim): boolean => (claim === undefined ? isSaved : won.includes(claim));
    for (const { tell, claim } of draft.waiting) guard(() => tell(isFirst(claim), !isFirst(claim)));
    const isAllTold = isFirst() && draft.waiting.every(({ claim }) => isFirst(claim));
    if (isSaved && isAllTold) return void (this.#held.has(id) || this.#write(id));

    // Its own reply may be the one that the app keeps, so this history goes on all the same.
    const later = this.#drafts.get(id);
    this.#drafts.delete(id);
    if (isSaved && draft.next) this.#local.save(draft.next);
    else this.#local.delete(id);
    const { next } = later ?? draft;
    const ownId = isSaved ? id : crypto.randomUUID();
    if (next) this.set(ownId, { ...(isAllTold ? next : withoutUntold(next, draft.base)), id: ownId });
    for (const { tell, claim } of later?.waiting ?? []) {
      if (isAllTold || claim !== undefined) this.whenSaved(ownId, tell, claim);
      else guard(() => tell(false, true));
    }
    this.#write(ownId);
    return this.#writing.get(ownId)?.done;
  }

  #changeOf(id: string, { base, next }: Draft, claims: readonly Hash[]): ManifestChange {
    const keys = sharedKeysOf(next);
    const formerKeys = sharedKeysOf(base).filter((key) => !keys.includes(key));
    const companions = next ? companionsOf(next) : [];
    const shown = next?.sources && this.#local.shownTo(id);
    const isWanted = companions.length > 0 || (shown?.length ?? 0) <= MAX_SHOWN_OF_NO_HISTORY;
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
