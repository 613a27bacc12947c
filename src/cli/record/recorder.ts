import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { isSpanContextValid, type SpanContext } from '@opentelemetry/api';
import type { Measurement } from '../../sinks/otel/metrics.js';
import type { SpanOrigin, SpanState, Tap, TappedSpan } from '../../sinks/otel/tap.js';
import { eventLine, type Ids, metricsLine, spanLine } from './otlp-json.js';
import { appendWhole, draftPath, type NoteKind, OWNER_FILE, recordingPath, writeNote } from './run-folder.js';

const hex = (bytes: number): string => randomBytes(bytes).toString('hex');
const nanoseconds = (milliseconds: number): bigint => BigInt(Math.round(milliseconds)) * 1_000_000n;
const ifValid = (span: SpanContext | undefined): SpanContext | undefined =>
  span && isSpanContextValid(span) ? span : undefined;

function idsOf(origin: SpanOrigin): Ids {
  const parent = ifValid(origin.parent);
  const own = origin.own?.spanId === parent?.spanId ? undefined : ifValid(origin.own);
  return { traceId: (own ?? parent)?.traceId ?? hex(16), spanId: own?.spanId ?? hex(8), parentSpanId: parent?.spanId };
}

/** Writes one thread's telemetry as it happens. It buffers nothing, so no way of ending a process loses any. */
export class Recorder implements Tap {
  readonly #folder: string;
  readonly #writer = `${process.pid}-${hex(4)}`;
  #lastTime = 0n;

  constructor(folder: string) {
    this.#folder = folder;
  }

  startSpan(origin: SpanOrigin): TappedSpan {
    const ids = idsOf(origin);
    const { startTime = Number.NaN } = origin;
    const now = this.#now();
    // Where it is said to start in this millisecond, it still follows what was written before it.
    const start = startTime < Number(now / 1_000_000n) ? nanoseconds(startTime) : now;
    const draft = draftPath(this.#folder, this.#writer, hex(8));
    let hasDraft = false;
    /** Waiting for the archive is no part of it. */
    let knownEnd: bigint | undefined;

    const linesOf = (state: SpanState, end: bigint): string =>
      spanLine(state, ids, { start, end }) + this.#metricsLine(state.measurements);
    const discard = (): void => {
      if (hasDraft) this.#attempt(() => rmSync(draft, { force: true }));
      hasDraft = false;
    };
    return {
      foresee: (state, { hasEnded }) => {
        const end = this.#now();
        if (hasEnded) knownEnd = end;
        hasDraft = true;
        this.#attempt(() => writeFileSync(draft, linesOf(state, end), OWNER_FILE));
      },
      end: (state) => {
        discard();
        this.#write(() => linesOf(state, knownEnd ?? this.#now()));
      },
      discard,
    };
  }

  event(name: string, attributes: object, span: SpanContext | undefined): void {
    this.#write(() => eventLine(name, attributes, ifValid(span), this.#now()));
  }

  measured(measurements: readonly Measurement[]): void {
    this.#write(() => this.#metricsLine(measurements));
  }

  note(kind: NoteKind, text: string): void {
    writeNote(this.#folder, kind, text);
  }

  #metricsLine(measurements: readonly Measurement[]): string {
    return metricsLine(measurements, { start: this.#now(), end: this.#now() });
  }

  /** Each time is later than the last, so that what happens within one millisecond keeps its order. */
  #now(): bigint {
    const now = nanoseconds(Date.now());
    this.#lastTime = now > this.#lastTime ? now : this.#lastTime + 1000n;
    return this.#lastTime;
  }

  #write(lines: () => string): void {
    this.#attempt(() => appendWhole(recordingPath(this.#folder, this.#writer), lines()));
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.note('unwritten', (error as NodeJS.ErrnoException).code ?? '');
    }
  }
}
