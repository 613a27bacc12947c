import type { Finding, Hash, Manifest } from '../model/manifest.js';
import type { CompactionFacts, Origin } from '../model/observation.js';
import type { CompactionRecord } from '../model/record.js';
import type { PendingRecords } from '../sinks/archive/pending-records.js';
import type { Ambient } from './ambient.js';
import type { Histories } from './histories.js';
import type { Owners } from './owners/owners.js';
import type { PinsSeen } from './pins-seen.js';
import type { Reporter } from './reporter.js';
import type { WaitingCuts } from './waiting-cuts.js';

/** What a model call or a compaction needs of the observer. Whatever a step found is told once its manifest is saved. */
export interface Core extends Pick<Reporter, 'afterSend' | 'catchUp' | 'cannotInstrument'> {
  readonly ambient: Ambient;
  readonly owners: Owners;
  readonly histories: Histories;
  readonly waiting: WaitingCuts;
  readonly pins: PinsSeen;
  readonly pendingRecords: PendingRecords;
  found(findings: readonly Finding[], manifest: Manifest, origin: Origin): void;
  /** `time` is when the request was made that showed it. */
  inferred(record: CompactionRecord, time: number, manifest: Manifest, origin: Origin, claim?: Hash): void;
  /** A compactor has said "not yet", so it is not stuck. */
  endSkips(facts: CompactionFacts): void;
}
