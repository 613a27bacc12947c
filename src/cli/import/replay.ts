// Runs a transcript's steps through the core that watches a live app, at the transcript's own times.

import { createHash } from 'node:crypto';
import { TranscriptSteps } from '../../../instrumentations/shared/transcript.js';
import { setClock } from '../../base/clock.js';
import { defined } from '../../base/defined.js';
import type { Archive, ArchiveEntry } from '../../model/archive.js';
import type { CompactionInstrumentationConfig } from '../../model/config.js';
import { Observer } from '../../observer/observer.js';
import { RunningCompaction } from '../../observer/running-compaction.js';
import { attachSink } from '../../sinks/attached.js';
import { Instances } from '../../sinks/instances.js';
import type { Sink } from '../../sinks/sink.js';
import { Recorder, type RecordingOutput } from '../record/recorder.js';
import type { SizedStep } from './sizes.js';

/** A transcript says when it compacts, and its rewinds and edits are no compactions. So none is inferred. */
const CONFIG: CompactionInstrumentationConfig = { infer: false, captureContent: 'NO_CONTENT', maxStateBytes: 8e6 };
const ARCHIVE_TIMEOUT_MS = 600_000;

/** The same at each import, so that its archive entry replaces the earlier one. */
const idOf = ({ keys }: SizedStep): string =>
  createHash('sha256')
    .update(keys[0])
    .digest('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');

export class Replay {
  readonly #observer = Observer.shared({ adapters: [] });
  readonly #plain: Instances;
  readonly #archiving: Instances;
  #steps = new TranscriptSteps(this.#observer);
  #recording: { readonly recorder: Recorder; readonly output: object; readonly conversationId: string } | undefined;
  #sink: Sink | undefined;
  /** What the entry of the compaction in hand says of its session. */
  #session: Pick<ArchiveEntry, 'agent' | 'project'> = {};
  #archiveError: unknown;
  readonly pins: Readonly<Record<'lost' | 'unmatched', Set<string>>>;

  constructor({ archive, pinned = [] }: { archive?: Archive | undefined; pinned?: readonly string[] }) {
    const config = { ...CONFIG, pinned };
    this.pins = { lost: new Set(), unmatched: new Set(pinned) };
    this.#plain = new Instances([{ config }]);
    this.#archiving = archive
      ? new Instances([
          { config: { ...config, archive: this.#watched(archive), archiveTimeoutMs: ARCHIVE_TIMEOUT_MS } },
        ])
      : this.#plain;
    this.#observer.join({ config });
    attachSink({
      record: (record, ...rest) => {
        for (const pin of record.lostPins ?? []) this.pins.lost.add(pin);
        this.#sink?.record(record, ...rest);
      },
      event: (event, ...rest) => {
        if (event.type === 'pin' && event.isMatched) this.pins.unmatched.delete(event.pin);
        this.#sink?.event(event, ...rest);
      },
    });
  }

  /** A transcript gives the same result whatever was read before it. */
  reset(): void {
    this.#observer.histories.clear();
    this.#steps = new TranscriptSteps(this.#observer);
  }

  /** With no output, the step only moves its history on. */
  async run(step: SizedStep, output: Pick<RecordingOutput, 'append'> | undefined): Promise<void> {
    this.#sink = output && this.#recorderFor(output, step.conversationId);
    const { time } = step;
    if (time !== undefined) setClock(time);
    if (step.type === 'call') return this.#steps.reportCall(step);

    this.#session = defined({ agent: step.framework, project: step.folder?.split(/[\\/]/).findLast(Boolean) });
    const { tokensBefore: before, tokensAfter: after, durationMs } = step;
    this.#steps.reportCompaction(step, (facts) => {
      const sized = { ...facts, providerTokens: before ? { before, after } : undefined };
      const instances = output ? this.#archiving : this.#plain;
      const compaction = new RunningCompaction(this.#observer, instances, sized, { id: idOf(step) });
      if (time === undefined || durationMs === undefined || durationMs < 0 || durationMs > time) return compaction;
      setClock(time - durationMs);
      compaction.start();
      setClock(time);
      return compaction;
    });
    await this.#observer.pendingRecords.flush();
    if (this.#archiveError) throw this.#archiveError;
  }

  /** A recorder's time never goes back, and that of the next conversation may. */
  #recorderFor(output: Pick<RecordingOutput, 'append'>, conversationId: string): Recorder {
    if (this.#recording?.output !== output || this.#recording.conversationId !== conversationId) {
      const recorder = new Recorder({ append: (lines) => output.append(lines), draft() {}, note() {} });
      this.#recording = { recorder, output, conversationId };
    }
    return this.#recording.recorder;
  }

  /** An app goes on when its archive fails. An import stops, and says why. */
  #watched(archive: Archive): Archive {
    const write: Archive['write'] = (entry, options) =>
      archive.write({ ...entry, ...this.#session }, options).catch((error) => {
        this.#archiveError = error;
        throw error;
      });
    return { ...archive, write };
  }
}
