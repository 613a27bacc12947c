import type { Attributes, SpanContext } from '@opentelemetry/api';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { Measurement } from './metrics.js';

/** A span as it stands, with the measurements that go with it. */
export interface SpanState {
  readonly name: string;
  readonly attributes: Attributes;
  readonly isError: boolean;
  readonly measurements: readonly Measurement[];
}

export interface SpanOrigin {
  /** What the app's tracer gave it. A tracer that does nothing gives no ids, or the parent's. */
  readonly own: SpanContext | undefined;
  readonly parent: SpanContext | undefined;
  readonly startTime: number | undefined;
}

export interface TappedSpan {
  /** What to record if the process ends before `end` is called. `hasEnded`: the compaction itself is over. */
  foresee(state: SpanState, progress: { readonly hasEnded: boolean }): void;
  end(state: SpanState): void;
  /** Forgets what was foreseen. */
  discard(): void;
}

/** Gets all our telemetry, beside the app's providers and whatever they sample. No method throws. */
export interface Tap {
  startSpan(origin: SpanOrigin): TappedSpan;
  event(name: string, attributes: object, span: SpanContext | undefined): void;
  measured(measurements: readonly Measurement[]): void;
  /** `sdk`: the name of one that was loaded. `problem`: why one cannot be instrumented. */
  note(kind: 'sdk' | 'problem', text: string): void;
}

/** Global and versioned like the observer, whichever copy of this package made that. */
export const TAP = Symbol.for(`${PACKAGE_NAME}@${PACKAGE_VERSION}.tap`);

/** There is one only under the `record` command. */
export const tap = (): Tap | undefined => (globalThis as { [TAP]?: Tap })[TAP];
