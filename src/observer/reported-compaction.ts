import { type Context, context } from '@opentelemetry/api';
import { lostAnything } from '../analysis/accounting/change.js';
import type { Ending } from '../analysis/accounting/ending.js';
import { type Findings, makeRecord, makeStart } from '../analysis/accounting/make-record.js';
import { harmOf } from '../analysis/harm/warnings.js';
import { monotonicNow, now } from '../base/clock.js';
import { guard } from '../base/guard.js';
import { pastOf } from '../conversation/decision-step.js';
import type { Clues, Environment } from '../conversation/observation.js';
import type { Item } from '../model/item.js';
import type { Hash, Manifest } from '../model/manifest.js';
import type { CompactionFacts, Origin } from '../model/observation.js';
import type { CompactionRecord } from '../model/record.js';
import { GEN_AI_COMPACTION_SKIP_REASON_VALUE_NO_CHANGE as NO_CHANGE } from '../semconv.js';
import { aftermathOf, lastArchived, passOver } from '../sinks/archive/aftermath.js';
import { notArchivedBefore } from '../sinks/archive/archived-before.js';
import { heldRequests } from '../sinks/archive/held-requests.js';
import { ArchiveWriter, lostItemsOf, withArchiveFailed } from '../sinks/archive/writer.js';
import { emit, publish } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';
import { CompactionSpan } from '../sinks/otel/compaction-span.js';
import { AnnouncedDecision, cluesOf, withoutPast } from './decision.js';
import { environmentOf } from './histories.js';
import type { Observer } from './observer.js';
import type { Tell } from './sharing/drafts.js';
import type { TrackedCall } from './tracked-call.js';

/** For a compaction inside a model call, which knows these better than the moment at which its reply is read. */
export interface Place {
  /** Where an inference span already carries it. */
  readonly id?: string | undefined;
  readonly parent?: Context;
  /** Epoch milliseconds at which the call was sent. */
  readonly startedAt?: number;
  readonly call?: TrackedCall | undefined;
  applied?(id: string, facts: CompactionFacts): void;
}

const NO_LOSS = {
  change: undefined,
  loss: undefined,
  newlyRemoved: undefined,
  sizes: {},
  taken: {},
  losesInstructions: false,
};

interface Settled {
  readonly manifestId: string;
  readonly claim: Hash | undefined;
  readonly record: CompactionRecord;
  /** What is told if a shared state does not answer, and if another process has told the same loss. */
  readonly alone?: CompactionRecord;
  readonly outrun?: CompactionRecord;
}

/** Turns what the outermost layer of one compaction tells into its record, and that into telemetry and an archive entry. */
export class ReportedCompaction {
  readonly #observer: Observer;
  readonly #instances: Instances;
  readonly #place: Place;
  readonly #span: CompactionSpan;
  readonly #writer: ArchiveWriter | undefined;
  #id: string | undefined;
  #hasStarted = false;
  /** Where only its result is seen, as inside a provider's reply, how long it took is unknown. */
  #clockStart: number | undefined;

  constructor(observer: Observer, instances: Instances, place: Place) {
    this.#observer = observer;
    this.#instances = instances;
    this.#place = place;
    this.#span = new CompactionSpan(instances, place.parent ?? context.active());
    this.#writer = ArchiveWriter.for(instances, place.startedAt ?? Date.now());
  }

  start(facts: CompactionFacts): void {
    const { startTime } = facts;
    this.#hasStarted = true;
    this.#clockStart = monotonicNow() - (startTime === undefined ? 0 : now() - startTime);
    const start = makeStart(this.#idNow(), facts);
    this.#span.open(start, startTime);
    this.#span.run(() => emit(this.#instances, { type: 'started', start, place: this.#span }));
  }

  run<Result>(work: () => Result): Result {
    this.#clockStart ??= monotonicNow();
    return this.#span.run(work);
  }

  snapshot(items: readonly Item[]): void {
    this.#writer?.snapshot.take(items);
  }

  preserve(foreseen: Ending, isOfStore: boolean): Promise<unknown> | undefined {
    const writer = this.#writer;
    guard(() => {
      const change = writer && new AnnouncedDecision(this.#observer, foreseen, this.#place.call).changeOf(foreseen);
      if (!writer || !change) return;
      // With this the entry is mostly final, and need not be written again. An empty list is one that is not known yet.
      if (foreseen.after?.length)
        writer.describe(aftermathOf(foreseen, change, change, this.#manifestBefore(foreseen)));
      writer[isOfStore ? 'keepStored' : 'keepAlso'](this.#idNow(), foreseen.facts, lostItemsOf(change, change));
    });
    return writer?.waitForWrites();
  }

  declined(facts: CompactionFacts): void {
    emit(this.#instances, { type: 'declined', facts });
    this.#observer.endSkips(facts);
  }

  ended(ending: Ending): void {
    const { facts, before, appended = [] } = ending;
    const { histories } = this.#observer;
    const { call } = this.#place;
    const environment = environmentOf(this.#instances);
    const durationSeconds = this.#clockStart === undefined ? undefined : (monotonicNow() - this.#clockStart) / 1000;
    const endedAt = histories.isShared ? new Date(environment.now) : undefined;
    const settle = (): void => {
      const settled = guard(() => this.#settle(ending, durationSeconds, environment));
      if (!settled) return void this.#close(endedAt);
      histories.whenSaved(settled.manifestId, this.#publishing(settled, facts, endedAt), settled.claim);
    };
    const sought = (): Clues => cluesOf(this.#observer, facts, before && [...before, ...appended]);
    histories.step(settle, call ? { call } : { sought });
  }

  /** It waits for the shared state with the records alone, and not with the content that they were made of. */
  #publishing({ record, alone = record, outrun = record }: Settled, { conversation }: Origin, endedAt?: Date): Tell {
    return (isFirst, isOutrun) =>
      this.#publishWhenArchived(isFirst ? record : isOutrun ? outrun : alone, { conversation }, this.#writer, endedAt);
  }

  /** For one that a request shows. `time` is when that was made. */
  inferred(record: CompactionRecord, time: number, origin: Origin): void {
    this.#span.open(record, time);
    const held = this.#writer && heldRequests().takeLoss(record.id);
    const writer = held && ArchiveWriter.for(this.#instances, held.sentAt);
    guard(() => {
      if (!held || !writer) return;
      writer.describe({ ...held.aftermath, previousId: lastArchived(record.previousId) });
      writer.keepExactly(record.id, held.owner, held.lost);
    });
    const isElsewhere = this.#writer && this.#observer.histories.isShared && !held?.isWhole;
    this.#publishWhenArchived(isElsewhere ? withArchiveFailed(record) : record, origin, writer, new Date(time));
  }

  #publishWhenArchived(
    record: CompactionRecord,
    origin: Origin,
    writer: ArchiveWriter | undefined,
    endedAt?: Date,
  ): void {
    const { pendingRecords } = this.#observer;
    const archiving = writer?.isAmending ? undefined : writer?.pending;
    if (writer?.isAmending && writer.pending) pendingRecords.addWrite(writer.pending);
    const finish = (endTime?: Date): void => {
      guard(() => this.#publish(writer?.addedTo(record) ?? record));
      this.#close(endTime);
    };
    // One whose loss is unknown stays in the chain, or the next would be blamed for it.
    const isLossKnown = record.outcome !== 'applied' || record.itemsRemoved !== undefined;
    if (isLossKnown && writer && !writer.hasEntry) passOver(record);
    if (!(archiving || pendingRecords.has(origin))) return void finish(endedAt);
    // The host does not wait for this: only a destructive write is held up for the archive, and that was before now.
    const endTime = endedAt ?? new Date(now());
    const asItStands: CompactionRecord = archiving ? withArchiveFailed(record) : (writer?.addedTo(record) ?? record);
    emit(this.#instances, { type: 'waiting', record: asItStands, place: this.#span });
    pendingRecords.add(origin, archiving, () => finish(endTime));
  }

  #manifestBefore({ facts, before, appended = [] }: Ending): Manifest | undefined {
    const clues = cluesOf(this.#observer, facts, before && [...before, ...appended]);
    return pastOf(this.#observer.histories.store, clues, this.#place.call?.manifest).manifest;
  }

  #idNow(): string {
    this.#id ??= this.#place.id ?? crypto.randomUUID();
    return this.#id;
  }

  /** Gives no record if it turns out to have been declined. */
  #settle(told: Ending, durationSeconds: number | undefined, environment: Environment): Settled | undefined {
    const { facts } = told;
    const decision = new AnnouncedDecision(this.#observer, told, this.#place.call);
    let ending = told;
    let change = decision.changeOf(told);
    if (told.outcome === 'applied' && change && !lostAnything(change) && !(this.#hasStarted && change.summary)) {
      if (!this.#hasStarted) return void this.declined(facts);
      ending = { ...told, outcome: 'skipped', skipReason: NO_CHANGE, isUnchanged: true };
      change = undefined;
    }

    const id = this.#idNow();
    const manifest = this.#writer && change && guard(() => this.#manifestBefore(told));
    const { findings, manifest: saved, claim } = decision.settle(id, ending, change, this.#instances, environment);
    const pins = ending.outcome === 'applied' ? this.#instances.pinsOf(facts.conversation?.id) : [];
    const harm = harmOf(ending, findings, pins);
    for (const pin of harm.pins ? pins : [])
      this.#observer.pins.note(this.#instances, pin, !harm.pins?.unmatched.includes(pin));
    this.#observer.pins.warnOfUnmatched(pins);
    const record = makeRecord(id, ending, findings, harm, durationSeconds);
    const recordOf = (less: Findings): CompactionRecord =>
      makeRecord(id, ending, less, harmOf(ending, less, pins), durationSeconds);
    const { histories } = this.#observer;
    const alone = histories.isShared && withoutPast(findings, facts);
    const settled = {
      manifestId: saved.id,
      claim,
      record,
      ...(alone && { alone: recordOf(alone), outrun: recordOf({ ...alone, ...NO_LOSS }) }),
    };
    if (record.outcome === 'applied') this.#place.applied?.(id, facts);
    if (!this.#hasStarted) this.#span.open(record, facts.startTime ?? environment.now - (durationSeconds ?? 0) * 1000);

    const writer = this.#writer;
    const archive = this.#instances.option('archive');
    // Where the outcome was not seen, what was kept beforehand stays.
    if (!change && record.outcome !== 'applied') guard(() => writer?.markUnapplied(id, facts));
    if (!change || !archive) return settled;
    guard(() => {
      const unarchived = (items: readonly Item[]): readonly Item[] =>
        notArchivedBefore(archive, facts.conversation, items);
      const isRepeated = facts.effect === 'transient' && !ending.hidden;
      const unseen = isRepeated
        ? { removed: unarchived(change.removed), modified: unarchived(change.modified) }
        : change;
      const loss = findings.loss ?? unseen;
      const previousId = lastArchived(record.previousId);
      writer?.describe({ ...aftermathOf(ending, change, loss, manifest), previousId, lostPins: record.lostPins });
      writer?.keepExactly(id, facts, lostItemsOf(change, loss));
    });
    return settled;
  }

  #publish(record: CompactionRecord): void {
    this.#span.run(() => publish(this.#instances, record, this.#span));
  }

  #close(endTime: Date | undefined): void {
    this.#span.close(endTime);
    emit(this.#instances, { type: 'closed', place: this.#span });
  }
}
