import { LRUCache } from 'lru-cache';
import type { Forgotten, Hash, Manifest, PartDigest } from '../../model/manifest.js';
import { changed } from '../changed.js';
import { MIN_RARE_LENGTH } from '../parts.js';
import { KeyIndex } from './key-index.js';
import { type PackedParts, packParts, unpackParts } from './packed-parts.js';
import type { StateStore } from './store.js';
import { Tally } from './tally.js';

export const DEFAULT_MAX_STATE_BYTES = 46 * 2 ** 20;
const SHARE_FOR_SHOWN_TEXT = 0.1;
/** At most, and only while there is room to spare. */
const SHARE_FOR_UNPACKED = 0.25;

interface Entry {
  readonly manifest: Manifest;
  readonly packed: PackedParts;
}

const bytesOfForgotten = ({ sketches, identifiers, calls }: Forgotten): number =>
  sketches.reduce((sum, { length }) => sum + 24 + 2 * length, 250 + 8 * (identifiers.length + calls.length));

/** An estimate of the heap that a manifest holds beside its parts, with its places in the index. */
const bytesBesideParts = ({
  owner,
  keys,
  summaries,
  forgotten,
  last,
  pins,
  aliases,
  calls,
  waiting,
  dropped = '',
  speakers = [],
}: Manifest): number =>
  1600 +
  2 * dropped.length +
  80 * (keys.length + pins.length + aliases.length) +
  300 * (summaries.length + calls.length + 2 * speakers.length) +
  forgotten.reduce((sum, each) => sum + bytesOfForgotten(each), 0) +
  (last ? 1500 : 0) +
  (owner ? 700 : 0) +
  (waiting ? 1000 : 0);

const bytesOf = ({ manifest, packed }: Entry): number =>
  bytesBesideParts(manifest) + packed.doubles.byteLength + 2 * packed.sketches.length;

const bytesUnpacked = (manifest: Manifest): number => bytesBesideParts(manifest) + 400 * manifest.parts.length;

/** Keeps manifests in this process, within a cap. The least recently used is forgotten first. */
export class MemoryStore implements StateStore {
  readonly isPartial = false;
  readonly maxBytes: number;
  readonly #entries: LRUCache<string, Entry>;
  readonly #shown: LRUCache<string, Int32Array>;
  readonly #tally = new Tally();
  readonly #phrases = new Tally();
  readonly #index = new KeyIndex();
  /** The newest are kept as they are, the oldest first, since their replies and next turns are what comes next. */
  readonly #unpacked = new Map<string, { readonly manifest: Manifest; readonly bytes: number }>();
  #unpackedBytes = 0;
  #greetings = 0;

  constructor(maxBytes = DEFAULT_MAX_STATE_BYTES) {
    const maxShownBytes = Math.ceil(maxBytes * SHARE_FOR_SHOWN_TEXT);
    this.maxBytes = maxBytes;
    this.#entries = new LRUCache({
      maxSize: Math.max(1, Math.floor(maxBytes - maxShownBytes)),
      sizeCalculation: bytesOf,
      dispose: ({ manifest }) => this.#index.remove(manifest.id, manifest.keys),
    });
    this.#shown = new LRUCache({ maxSize: maxShownBytes, sizeCalculation: (shown) => 300 + shown.byteLength });
  }

  get(id: string): Manifest | undefined {
    const unpacked = this.#unpacked.get(id);
    if (unpacked) return unpacked.manifest;
    const entry = this.#entries.peek(id);
    let parts: readonly PartDigest[] | undefined;
    return (
      entry && {
        ...entry.manifest,
        // Most candidates are ruled out before their parts are looked at.
        get parts() {
          parts ??= unpackParts(entry.packed);
          return parts;
        },
      }
    );
  }

  find(key: Hash, limit: number): Manifest[] {
    return this.#index
      .newest(key, limit)
      .map((id) => this.get(id))
      .filter((manifest) => manifest !== undefined);
  }

  count(key: Hash): number {
    return this.#index.count(key);
  }

  timesSaid(hash: Hash): number {
    return this.#tally.countOf(hash);
  }

  timesWritten(phrase: number): number {
    return this.#phrases.countOf(phrase);
  }

  noteSaid(hashes: readonly Hash[], history: Manifest['parts'], written?: Int32Array): void {
    // Any user may open with a greeting, so what answers it is said anew each time.
    const isGreeting = history.length === 2 && (history[0] as PartDigest).length < MIN_RARE_LENGTH;
    const past = isGreeting ? ++this.#greetings : history.reduce((all, { hash }) => Math.imul(all, 31) ^ hash, 0);
    if (written) this.#phrases.note(written, past);
    this.#tally.note(hashes, past);
  }

  shownTo(id: string): Int32Array | undefined {
    return this.#shown.peek(id);
  }

  save(manifest: Manifest, shown?: Int32Array): void {
    const { id, keys } = manifest;
    const old = this.#takeUnpacked(id);
    if (old)
      this.#index.remove(
        id,
        old.keys.filter((key) => !keys.includes(key)),
      );
    else this.#entries.delete(id);
    const bytes = bytesUnpacked(manifest);
    this.#unpacked.set(id, { manifest, bytes });
    this.#unpackedBytes += bytes;
    while (this.#isCrowded()) this.#packOldest();
    if (shown?.length) this.#shown.set(id, shown);
    this.#index.add(id, keys);
  }

  delete(id: string): void {
    const old = this.#takeUnpacked(id);
    if (old) this.#index.remove(id, old.keys);
    this.#entries.delete(id);
    this.#shown.delete(id);
  }

  #takeUnpacked(id: string): Manifest | undefined {
    const { manifest, bytes = 0 } = this.#unpacked.get(id) ?? {};
    this.#unpacked.delete(id);
    this.#unpackedBytes -= bytes;
    return manifest;
  }

  #isCrowded(): boolean {
    const room = Math.min(SHARE_FOR_UNPACKED * this.maxBytes, this.#entries.maxSize - this.#entries.calculatedSize);
    return this.#unpacked.size > 1 && this.#unpackedBytes > room;
  }

  #packOldest(): void {
    const manifest = this.#takeUnpacked(this.#unpacked.keys().next().value as string) as Manifest;
    this.#entries.set(manifest.id, { manifest: changed(manifest, { parts: [] }), packed: packParts(manifest.parts) });
    // One that is larger than the cap is not taken.
    if (!this.#entries.has(manifest.id)) this.#index.remove(manifest.id, manifest.keys);
  }
}
