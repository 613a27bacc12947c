import { randomUUID } from 'node:crypto';
import { type Context, context } from '@opentelemetry/api';
import { lostAnything } from '../accounting/change.js';
import type { Ending } from '../accounting/ending.js';
import { makeRecord, makeStart } from '../accounting/make-record.js';
import type { CompactionFacts, Origin } from '../adapter/reporter.js';
import { Keeper, lostItemsOf } from '../archive/keeper.js';
import { guard } from '../guard.js';
import { harmOf } from '../harm/warnings.js';
import type { Item } from '../items/item.js';
import type { CompactionRecord } from '../record.js';
import {
  GEN_AI_COMPACTION_WARNING_VALUE_ARCHIVE_FAILED as ARCHIVE_FAILED,
  GEN_AI_COMPACTION_SKIP_REASON_VALUE_NO_CHANGE as NO_CHANGE,
} from '../semconv.js';
import { CompactionSpan } from '../telemetry/compaction-span.js';
import { countDeclined, recordMetrics } from '../telemetry/metrics.js';
import { tapDeclined } from '../telemetry/recording-only.js';
import { AnnouncedDecision } from './decision.js';
import type { Exchange } from './exchange.js';
import type { Hub } from './hub.js';
import type { Members } from './members.js';

/** For a compaction inside a model call, which knows these better than the moment at which its reply is read. */
export interface Place {
  /** Where an inference span already carries it. */
  readonly id?: string | undefined;
  readonly parent?: Context;
  /** Epoch milliseconds at which the call was sent. */
  readonly startedAt?: number;
  readonly call?: Exchange | undefined;
  applied?(id: string, facts: CompactionFacts): void;
}

/** Turns what the outermost layer of one compaction tells into its record, and that into telemetry and an archive entry. */
export class Account {
  readonly #hub: Hub;
  readonly #members: Members;
  readonly #place: Place;
  readonly #span: CompactionSpan;
  readonly #keeper: Keeper | undefined;
  #id: string | undefined;
  #hasStarted = false;
  /** Where only its result is seen, as inside a provider's reply, how long it took is unknown. */
  #clockStart: number | undefined;

  constructor(hub: Hub, members: Members, place: Place) {
    this.#hub = hub;
    this.#members = members;
    this.#place = place;
    this.#span = new CompactionSpan(members, place.parent ?? context.active());
    this.#keeper = Keeper.for(members, place.startedAt ?? Date.now());
  }

  start(facts: CompactionFacts): void {
    const { startTime } = facts;
    this.#hasStarted = true;
    this.#clockStart = performance.now() - (startTime === undefined ? 0 : Date.now() - startTime);
    const start = makeStart(this.#idNow(), facts);
    this.#span.open(start, startTime);
    this.#span.awaitWork(start);
    this.#span.run(() => this.#members.tell((config) => config.onCompactionStart, start));
  }

  run<Result>(work: () => Result): Result {
    this.#clockStart ??= performance.now();
    return this.#span.run(work);
  }

  snapshot(items: readonly Item[]): void {
    this.#keeper?.snapshot.take(items);
  }

  preserve(foreseen: Ending, isOfStore: boolean): Promise<unknown> | undefined {
    const keeper = this.#keeper;
    guard(() => {
      const change = keeper && new AnnouncedDecision(this.#hub, foreseen, this.#place.call).changeOf(foreseen);
      if (!keeper || !change) return;
      keeper[isOfStore ? 'keepStored' : 'keepAlso'](
        this.#idNow(),
        foreseen.facts.conversation,
        lostItemsOf(change, change),
      );
    });
    return keeper?.waitForWrites();
  }

  declined(facts: CompactionFacts): void {
    countDeclined(this.#members, facts);
    tapDeclined(facts);
    this.#hub.endSkips(facts);
  }

  ended(ending: Ending): void {
    const record = guard(() => this.#settle(ending));
    const { pendingRecords } = this.#hub;
    const archiving = this.#keeper?.pending;
    const finish = (endTime?: Date): void => {
      if (record) guard(() => this.#publish(this.#keeper?.addedTo(record) ?? record));
      this.#span.close(endTime);
    };
    if (!record || !(archiving || pendingRecords.has(ending.facts))) return void finish();
    // The host does not wait for this: only a destructive write is held up for the archive, and that was before now.
    const endTime = new Date();
    const asItStands: CompactionRecord = archiving
      ? { ...record, warnings: [...record.warnings, ARCHIVE_FAILED] }
      : (this.#keeper?.addedTo(record) ?? record);
    guard(() => this.#span.awaitTurn(asItStands));
    pendingRecords.add(ending.facts, archiving, () => finish(endTime));
  }

  /** For one that a request shows. `time` is when that was made. */
  inferred(record: CompactionRecord, time: number, origin: Origin): void {
    this.#span.open(record, time);
    const finish = (): void => {
      guard(() => this.#publish(record));
      this.#span.close(new Date(time));
    };
    const { pendingRecords } = this.#hub;
    if (pendingRecords.has(origin)) pendingRecords.add(origin, undefined, finish);
    else finish();
  }

  #idNow(): string {
    this.#id ??= this.#place.id ?? randomUUID();
    return this.#id;
  }

  /** Gives no record if it turns out to have been declined. */
  #settle(told: Ending): CompactionRecord | undefined {
    const durationSeconds = this.#clockStart === undefined ? undefined : (performance.now() - this.#clockStart) / 1000;
    const { facts } = told;
    const decision = new AnnouncedDecision(this.#hub, told, this.#place.call);
    let ending = told;
    let change = decision.changeOf(told);
    if (told.outcome === 'applied' && change && !lostAnything(change) && !(this.#hasStarted && change.summary)) {
      if (!this.#hasStarted) return void this.declined(facts);
      ending = { ...told, outcome: 'skipped', skipReason: NO_CHANGE, isUnchanged: true };
      change = undefined;
    }

    const id = this.#idNow();
    const findings = decision.settle(id, ending, change, this.#members);
    const harm = harmOf(ending, findings, () => this.#members.pinsOf(facts.conversation?.id));
    const record = makeRecord(id, ending, findings, harm, durationSeconds);
    if (record.outcome === 'applied') this.#place.applied?.(id, facts);
    if (!this.#hasStarted) this.#span.open(record, facts.startTime ?? Date.now() - (durationSeconds ?? 0) * 1000);

    const keeper = this.#keeper;
    const { loss } = findings;
    // Where the outcome was not seen, what was kept beforehand stays.
    if (change && loss) guard(() => keeper?.keepExactly(id, facts.conversation, lostItemsOf(change, loss)));
    return record;
  }

  #publish(record: CompactionRecord): void {
    this.#span.describe(record);
    this.#span.run(() => {
      recordMetrics(this.#members, record);
      this.#members.tell((config) => config.onCompaction, record);
    });
  }
}
