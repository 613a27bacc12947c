import { now } from '../../base/clock.js';
import { defined } from '../../base/defined.js';
import { reportFault } from '../../base/guard.js';
import { fingerprint } from '../../engine/parts.js';
import type { Archive, ArchiveEntry, WriteOptions } from '../../model/archive.js';
import { itemType } from '../../model/item.js';
import type { Origin } from '../../model/observation.js';
import type { CompactionRecord } from '../../model/record.js';
import { GEN_AI_COMPACTION_WARNING_VALUE_ARCHIVE_FAILED as ARCHIVE_FAILED } from '../../semconv.js';
import type { Instances } from '../instances.js';
import { boundedWrite } from './bounded-write.js';
import { type Aftermath, type Described, detailsOf, type LostItem } from './entry.js';
import { scopeOf } from './held-requests.js';
import { Snapshot } from './snapshot.js';
import { STORES_EVERYTHING } from './stores-everything.js';

const DEFAULT_TIMEOUT_MS = 2000;
/** A timer takes anything longer for 1 ms. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** We store nothing that we could not delete. */
const NO_OWNER =
  "A loss was not archived, since it has no sure owner. It may be a guest's or a sub-agent's, or withConversation may " +
  'have awaited before the call, and so be only a label. ' +
  'Call compaction.setOwner(x, { id, userId }) with the messages, session or LangChain config of each call.';

export const withArchiveFailed = (record: CompactionRecord): CompactionRecord => ({
  ...record,
  warnings: [...new Set([...record.warnings, ARCHIVE_FAILED])],
});

/** Two equal items are two items. */
function notAmong(kept: readonly LostItem[], lost: readonly LostItem[]): readonly LostItem[] {
  if (kept.length === 0) return lost;
  const counts = new Map<number, number>();
  const add = ({ item }: LostItem, step: number): number => {
    const key = fingerprint(item);
    const count = (counts.get(key) ?? 0) + step;
    counts.set(key, count);
    return count;
  };
  for (const each of kept) add(each, 1);
  return lost.filter((each) => add(each, -1) < 0);
}

interface Target {
  readonly archive: Archive;
  readonly timeoutMs: number;
  /** What is left of the time for which the host may wait for it in one compaction. */
  patienceMs: number;
  writing?: Promise<void>;
  waitingSince?: number | undefined;
  ref?: string | undefined;
  hasFailed?: boolean;
}

/** Puts what one compaction loses in each instance's archive, in bounded time. Its promises never reject. */
export class ArchiveWriter {
  readonly snapshot = new Snapshot();
  readonly #targets: readonly Target[];
  readonly #startedAt: number;
  readonly #warn: (message: string) => void;
  #ofContext: readonly LostItem[] = [];
  #ofStore: readonly LostItem[] = [];
  #kept: readonly LostItem[] = [];
  #aftermath: Aftermath = {};
  #described: Described | undefined;
  #pending: Promise<unknown> | undefined;
  #isAmending = false;

  private constructor(targets: readonly Target[], startedAt: number, warn: (message: string) => void) {
    this.#warn = warn;
    this.#startedAt = startedAt;
    this.#targets = targets;
  }

  static for(instances: Instances, startedAt: number, warn: (message: string) => void): ArchiveWriter | undefined {
    const targets = new Map<Archive, Target>();
    for (const { config } of instances.all) {
      const { archive, archiveTimeoutMs } = config;
      const patienceMs =
        typeof archiveTimeoutMs === 'number' && archiveTimeoutMs >= 0
          ? Math.min(archiveTimeoutMs, MAX_TIMEOUT_MS)
          : DEFAULT_TIMEOUT_MS;
      if (archive) targets.set(archive, { archive, timeoutMs: patienceMs, patienceMs });
    }
    return targets.size > 0 ? new ArchiveWriter([...targets.values()], startedAt, warn) : undefined;
  }

  /** The record with how its archiving went. */
  addedTo(record: CompactionRecord): CompactionRecord {
    if (this.#kept.length === 0) return record;
    const hasFailed = this.#targets.some((target) => target.hasFailed);
    const archiveRef = this.#targets.findLast((target) => target.ref)?.ref;
    return defined({ ...(hasFailed ? withArchiveFailed(record) : record), archiveRef });
  }

  /** The writes that are under way, if any. */
  get pending(): Promise<unknown> | undefined {
    return this.#pending;
  }

  /** Whether those only add details to an entry whose items are safely stored. */
  get isAmending(): boolean {
    return this.#isAmending;
  }

  /** The same, for the host to wait for: no longer than `archiveTimeoutMs` in all. */
  waitForWrites(): Promise<unknown> | undefined {
    return this.#pending && Promise.all(this.#targets.map(waitFor));
  }

  get hasEntry(): boolean {
    return this.#kept.length > 0;
  }

  /** It goes into the entry with the next of the calls below. */
  describe(aftermath: Aftermath): void {
    this.#aftermath = aftermath;
  }

  /** What was kept beforehand stays, since the store may be half overwritten. */
  markUnapplied(id: string, origin: Origin): void {
    this.describe({ ...this.#aftermath, unapplied: true });
    this.keepExactly(id, origin, this.#ofContext);
  }

  /** Before a write, when what will be lost is only foreseen. It adds to what is kept. */
  keepAlso(id: string, origin: Origin, lost: readonly LostItem[]): void {
    this.keepExactly(id, origin, [...this.#ofContext, ...notAmong(this.#ofContext, lost)]);
  }

  /** What the store loses. It may hold items that the model was not sent, so these stay whatever the context lost. */
  keepStored(id: string, origin: Origin, lost: readonly LostItem[]): void {
    this.snapshot.take(lost.map(({ item }) => item));
    this.#ofStore = lost;
    this.keepExactly(id, origin, this.#ofContext);
  }

  /** What the context loses. Writes only if that changes the entry. */
  keepExactly(compactionId: string, origin: Origin, ofContext: readonly LostItem[]): void {
    this.#ofContext = ofContext;
    const lost = [...this.#ofStore, ...notAmong(this.#ofStore, ofContext)];
    const isKept = ({ item, fate }: LostItem, index: number): boolean =>
      this.#kept[index]?.fate === fate && fingerprint(this.#kept[index].item) === fingerprint(item);
    if (lost.length === 0 && this.#kept.length === 0) return;
    const described = detailsOf(lost, this.#aftermath);
    const hasSameItems = lost.length === this.#kept.length && lost.every(isKept);
    if (hasSameItems && isSame(described, this.#described)) return;
    this.#isAmending =
      hasSameItems && (this.#pending ? this.#isAmending : !this.#targets.some((each) => each.hasFailed));
    this.#kept = lost;
    this.#described = described;

    const archivedAt = now() / 1000;
    const entry = (): ArchiveEntry => {
      const items = lost.map(({ item, fate }) => ({ fate, type: itemType(item), ...this.snapshot.of(item) }));
      const details = structuredClone(described.details);
      const truncated = items.some((item) => item.truncated) || undefined;
      return defined({ compactionId, ...scopeOf(origin), archivedAt, items, truncated, ...details });
    };
    const options = defined({ startedAt: this.#startedAt, context: described.left });
    for (const target of this.#targets) {
      if (origin.isUnowned && !(STORES_EVERYTHING in target.archive)) {
        target.hasFailed = true;
        this.#warn(NO_OWNER);
        continue;
      }
      const next = (): Promise<void> => write(target, entry, options);
      target.writing = this.#pending && target.writing ? target.writing.then(next) : next();
    }
    const pending = Promise.all(this.#targets.map(({ writing }) => writing)).then(() => {
      if (this.#pending === pending) this.#pending = undefined;
    });
    this.#pending = pending;
  }
}

function isSame({ details, left }: Described, other: Described | undefined): boolean {
  const [items = [], others = []] = [left?.items, other?.left?.items];
  return (
    JSON.stringify(details) === JSON.stringify(other?.details) &&
    items.length === others.length &&
    items.every(({ text }, index) => text === others[index]?.text)
  );
}

async function write(target: Target, entry: () => ArchiveEntry, options: Omit<WriteOptions, 'signal'>): Promise<void> {
  const { archive, timeoutMs } = target;
  target.waitingSince ??= performance.now();
  try {
    const ref = await boundedWrite(archive, entry(), { ...options, waitingSince: target.waitingSince, timeoutMs });
    Object.assign(target, { ref: ref ?? undefined, hasFailed: false, waitingSince: undefined });
  } catch (fault) {
    target.hasFailed = true;
    reportFault(fault);
  }
}

/** The write goes on when the host's patience is at an end. */
function waitFor(target: Target): Promise<void> {
  const began = performance.now();
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.max(0, target.patienceMs));
  });
  return Promise.race([timeout, target.writing]).then(() => {
    clearTimeout(timer);
    target.patienceMs -= performance.now() - began;
  });
}
