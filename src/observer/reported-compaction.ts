import { type Context, context } from '@opentelemetry/api';
import { monotonicNow, now } from '../base/clock.js';
import { guard } from '../base/guard.js';
import type { Verdict } from '../engine/judge/judge.js';
import { makeStart } from '../engine/judge/record.js';
import { type Located, locateList } from '../engine/locate/announced.js';
import type { Clues, Ending, Environment } from '../engine/observation.js';
import { stepForAnnouncement } from '../engine/step/announcement.js';
import { type Change, changeOf, isStanding } from '../engine/step/change.js';
import { stepForEarlierLoss } from '../engine/step/list.js';
import { restoredRecord, stepForSilence } from '../engine/step/waiting.js';
import type { History, Item } from '../model/item.js';
import type { Hash } from '../model/manifest.js';
import { type CompactionFacts, type Origin, shownOwnerOf } from '../model/observation.js';
import type { CompactionRecord } from '../model/record.js';
import { GEN_AI_COMPACTION_SKIP_REASON_VALUE_NO_CHANGE as NO_CHANGE } from '../semconv.js';
import { keepAnnounced, keepForeseen, lastArchived, passOver } from '../sinks/archive/announced.js';
import { heldRequests, PAST_THE_CAP } from '../sinks/archive/held-requests.js';
import { holdLossBefore } from '../sinks/archive/inferred.js';
import { ArchiveWriter, withArchiveFailed } from '../sinks/archive/writer.js';
import { emit, publish } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';
import { CompactionSpan } from '../sinks/otel/compaction-span.js';
import type { Core } from './core.js';
import { withoutHidden } from './hidden-history.js';
import { environmentOf } from './histories.js';
import { PIN_UNCHECKED } from './pins-seen.js';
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

interface Settled {
  readonly manifestId: string;
  readonly conversation: Origin['conversation'];
  readonly claim: Hash | undefined;
  readonly record: CompactionRecord;
  /** What is told if a shared state does not answer, and if another process has told the same loss. */
  readonly alone?: CompactionRecord;
  readonly outrun?: CompactionRecord;
}

/** Where in the list an applied compaction has newly lost something. */
function placesOf({ record, newlyLost = [] }: Verdict, change: Change | undefined): number[] {
  const standing = change?.before.filter(isStanding).length ?? 0;
  return record.outcome === 'applied' ? newlyLost.map(({ at }) => at - standing).filter((at) => at >= 0) : [];
}

/** Turns what the outermost layer of one compaction tells into its record, and that into telemetry and an archive entry. */
export class ReportedCompaction {
  readonly #core: Core;
  readonly #instances: Instances;
  readonly #place: Place;
  readonly #span: CompactionSpan;
  readonly #writer: ArchiveWriter | undefined;
  #id: string | undefined;
  #hasStarted = false;
  /** Where only its result is seen, as inside a provider's reply, how long it took is unknown. */
  #clockStart: number | undefined;

  constructor(core: Core, instances: Instances, place: Place) {
    this.#core = core;
    this.#instances = instances;
    this.#place = place;
    this.#span = new CompactionSpan(instances, place.parent ?? context.active());
    this.#writer = this.#writerSince(place.startedAt ?? Date.now());
  }

  #writerSince(startedAt: number): ArchiveWriter | undefined {
    return ArchiveWriter.for(this.#instances, startedAt, (message) => this.#core.cannotInstrument(message));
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

  preserve(told: Ending, isOfStore: boolean): Promise<unknown> | undefined {
    const writer = this.#writer;
    guard(() => {
      if (!writer) return;
      const { histories } = this.#core;
      const clues = this.#cluesOf(told);
      const { manifest, match } = locateList(histories.store, clues, this.#place.call?.manifest);
      const foreseen = { ...told, facts: histories.owned(told.facts, clues.parts, match) };
      const change = changeOf(histories.store, foreseen, manifest);
      if (change) keepForeseen(writer, { id: this.#idNow(), ending: foreseen, change, manifest }, isOfStore);
    });
    return writer?.waitForWrites();
  }

  declined(facts: CompactionFacts): void {
    emit(this.#instances, { type: 'declined', facts });
    this.#core.endSkips(facts);
  }

  /** `unread` is the context before, where the ending lacks it. */
  ended(told: Ending, unread?: History): void {
    const { histories } = this.#core;
    const { call } = this.#place;
    const environment = environmentOf(this.#instances);
    const durationSeconds = this.#clockStart === undefined ? undefined : (monotonicNow() - this.#clockStart) / 1000;
    // An SDK trims in this way on the way to each request, which must not wait for us.
    const { effect, framework } = told.facts;
    const isPutOff = told.outcome === 'applied' && effect === 'transient' && framework !== undefined && !call;
    const endedAt = isPutOff || histories.isShared ? new Date(environment.now) : undefined;
    const report = (): void => {
      const ending = { ...told, ...guard(() => unread && this.#read(unread, told, environment)) };
      const settle = (): void => {
        const settled = guard(() => this.#settle(ending, durationSeconds, environment));
        if (!settled) return void this.#close(endedAt);
        histories.whenSaved(settled.manifestId, this.#publishing(settled, endedAt), settled.claim);
      };
      histories.step(settle, call ? { call } : { sought: () => this.#cluesOf(ending) });
    };
    if (isPutOff) this.#core.afterSend(report)();
    else report();
  }

  #read(list: History, { facts, after = [] }: Ending, environment: Environment): Pick<Ending, 'before' | 'hidden'> {
    const { histories } = this.#core;
    return withoutHidden(list, after, histories.store, histories.cluesOf(facts, undefined), environment);
  }

  /** It waits for the shared state with the records alone, and not with the content that they were made of. */
  #publishing({ record, alone = record, outrun = record, conversation }: Settled, endedAt?: Date): Tell {
    return (isFirst, isOutrun) =>
      this.#publishWhenArchived(isFirst ? record : isOutrun ? outrun : alone, { conversation }, this.#writer, endedAt);
  }

  /** For one that a request shows. `time` is when that was made. */
  inferred(record: CompactionRecord, time: number, origin: Origin): void {
    this.#span.open(record, time);
    const held = this.#writer && heldRequests().takeLoss(record.id);
    const writer = held && this.#writerSince(held.sentAt);
    guard(() => {
      if (!held || !writer) return;
      writer.describe({ ...held.aftermath, previousId: lastArchived(record.previousId) });
      writer.keepExactly(record.id, held.owner, held.lost);
    });
    const lacksContent = this.#writer && !held?.isWhole;
    if (lacksContent && heldRequests().hasOverflowed) this.#core.cannotInstrument(PAST_THE_CAP);
    this.#publishWhenArchived(lacksContent ? withArchiveFailed(record) : record, origin, writer, new Date(time));
  }

  #publishWhenArchived(
    record: CompactionRecord,
    origin: Origin,
    writer: ArchiveWriter | undefined,
    endedAt?: Date,
  ): void {
    const { pendingRecords } = this.#core;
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
    emit(this.#instances, { type: 'waiting', record: asItStands, onceStored: record, place: this.#span });
    pendingRecords.add(origin, archiving, () => finish(endTime));
  }

  /** The history may have gone on since the compaction began, so it is looked for as it is now. */
  #cluesOf({ facts, before, appended = [] }: Ending): Clues {
    return this.#core.histories.cluesOf(facts, before && [...before, ...appended]);
  }

  #idNow(): string {
    this.#id ??= this.#place.id ?? crypto.randomUUID();
    return this.#id;
  }

  /** Gives no record if it turns out to have been declined. */
  #settle(told: Ending, durationSeconds: number | undefined, environment: Environment): Settled | undefined {
    const { histories } = this.#core;
    const { call } = this.#place;
    const sought = this.#cluesOf(told);
    let located = locateList(histories.store, sought, call?.manifest);
    const facts = histories.owned(told.facts, sought.parts, located.match);
    const clues = { ...sought, origin: facts };
    let ending = { ...told, facts };
    let change = changeOf(histories.store, told, located.manifest, told.appended?.length ? undefined : clues.parts);
    if (
      told.outcome === 'applied' &&
      change?.lost.length === 0 &&
      !(this.#hasStarted && change.summaryAt !== undefined)
    ) {
      if (!this.#hasStarted) return void this.declined(facts);
      ending = { ...ending, outcome: 'skipped', skipReason: NO_CHANGE, isUnchanged: true };
      change = undefined;
    }
    histories.noticeOthers(clues, located.match);
    const { manifest } = located;
    located = this.#afterEarlierLosses(located, ending, clues, environment);

    const id = this.#idNow();
    const pins = ending.outcome === 'applied' ? this.#instances.pinsOf(shownOwnerOf(facts)?.id) : [];
    const announcement = { id, durationSeconds, pins, ending, change, clues, isInReply: call !== undefined };
    const step = stepForAnnouncement(located, announcement, environment);
    const { verdict } = step;
    const { record } = verdict;
    const claim = histories.unlessOwn(
      histories.claimOnLoss(step.manifest, clues, clues.parts ?? [], () => placesOf(verdict, change)),
    );
    const { findings } = histories.commit(step, facts);
    call?.adopt(step.manifest);
    this.#core.found(findings, step.manifest, facts);
    for (const pin of verdict.pins ? pins : [])
      this.#core.pins.note(this.#instances, pin, !verdict.pins?.unmatched.includes(pin));
    this.#core.pins.warnOfUnmatched(pins);
    if (verdict.mayLosePin) this.#core.cannotInstrument(PIN_UNCHECKED);

    if (record.outcome === 'applied') this.#place.applied?.(id, facts);
    if (!this.#hasStarted) this.#span.open(record, facts.startTime ?? environment.now - (durationSeconds ?? 0) * 1000);
    const [writer, archive] = [this.#writer, this.#instances.option('archive')];
    if (writer && archive && change)
      guard(() => keepAnnounced(writer, { id, ending, change, manifest }, verdict, archive));
    // Where the outcome was not seen, what was kept beforehand stays.
    else if (record.outcome !== 'applied') guard(() => writer?.markUnapplied(id, facts));
    const unshared = histories.isShared && {
      alone: step.recordWithoutPast(false),
      outrun: step.recordWithoutPast(true),
    };
    return { manifestId: step.manifest.id, conversation: facts.conversation, claim, record, ...unshared };
  }

  /** A cut that waited, and what the list lacked before the compactor saw it, came first and are told first. */
  #afterEarlierLosses(
    found: Located,
    { facts, outcome, before = [] }: Ending,
    clues: Clues,
    environment: Environment,
  ): Located {
    const { histories, waiting } = this.#core;
    const { store } = histories;
    let located = found;
    const { id = '', waiting: cut } = (located.isNext && located.manifest) || {};
    const told = cut && stepForSilence(store, id, cut.record.id);
    if (told) {
      histories.commit({ ...told, retired: [cut.parent.id] });
      waiting.confirm(cut, told.manifest, facts, () => restoredRecord(cut, told.manifest, { ...clues, pins: [] }));
      located = locateList(store, clues, told.manifest);
    }
    // Your own code may name just a part of its list.
    const isWholeList = facts.framework !== undefined && facts.effect === 'transient' && !this.#place.call;
    const infers = outcome === 'applied' && isWholeList && this.#instances.option('infer') !== false;
    const earlier = infers ? stepForEarlierLoss(located, clues, before, environment) : undefined;
    if (!earlier) return located;
    guard(() => holdLossBefore(located, earlier.inference, before, facts));
    histories.commit(earlier);
    this.#core.inferred(earlier.inference.verdict.record, environment.now, earlier.manifest, facts);
    this.#core.found(earlier.findings, earlier.manifest, facts);
    return locateList(store, clues, earlier.manifest);
  }

  #publish(record: CompactionRecord): void {
    this.#span.run(() => publish(this.#instances, record, this.#span));
  }

  #close(endTime: Date | undefined): void {
    this.#span.close(endTime);
    emit(this.#instances, { type: 'closed', place: this.#span });
  }
}
