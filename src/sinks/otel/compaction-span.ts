import { type Attributes, type Context, context, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { guard } from '../../base/guard.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { CompactionRecord, CompactionStart } from '../../model/record.js';
import {
  ATTR_GEN_AI_COMPACTION_TRIGGER,
  GEN_AI_OPERATION_NAME_VALUE_COMPACT_CONTEXT as OPERATION,
} from '../../semconv.js';
import type { Instances } from '../instances.js';
import { spanAttributes, startAttributes } from './attributes.js';
import { boundedValue } from './bounds.js';
import { exportPart } from './content.js';
import { measurementsOf } from './metrics.js';
import { ownerAttributes } from './recording-only.js';
import { type SpanState, type TappedSpan, tap } from './tap.js';

function nameOf(start: CompactionStart): string {
  const trigger = boundedValue(ATTR_GEN_AI_COMPACTION_TRIGGER, start.trigger);
  return trigger ? `${OPERATION} ${trigger}` : OPERATION;
}

const stateOf = (record: CompactionRecord, content?: Attributes): SpanState => ({
  name: nameOf(record),
  attributes: { ...spanAttributes(record), ...content, ...ownerAttributes(record) },
  isError: record.outcome === 'failed',
  measurements: measurementsOf(record),
});

/** What a compaction comes to if its process ends first. What it removed by then is unknown. */
const cutShort = (start: CompactionStart): CompactionRecord => ({
  ...start,
  outcome: 'failed',
  errorType: 'ProcessEnded',
  warnings: [],
  part: { type: 'compaction' },
});

/** The span of a compaction that may yet be declined, and then never opens. No method throws a fault of its own. */
export class CompactionSpan {
  readonly #instances: Instances;
  readonly #parent: Context;
  #span: Span | undefined;
  #tapped: TappedSpan | undefined;

  constructor(instances: Instances, parent: Context) {
    this.#parent = parent;
    this.#instances = instances;
  }

  open(start: CompactionStart, startTime: number | undefined): void {
    guard(() => {
      const provider = this.#instances.setting((instance) => instance.tracerProvider) ?? trace.getTracerProvider();
      const options = {
        kind: SpanKind.INTERNAL,
        attributes: startAttributes(start),
        startTime: startTime === undefined ? undefined : new Date(startTime),
      };
      const span = provider.getTracer(PACKAGE_NAME, PACKAGE_VERSION).startSpan(nameOf(start), options, this.#parent);
      // The host's own spans will ask this of their parent: if it throws, it must throw here.
      span.spanContext();
      this.#span = span;
    });
    guard(() => {
      const own = this.#span?.spanContext();
      this.#tapped = tap()?.startSpan({ own, parent: trace.getSpanContext(this.#parent), startTime });
    });
  }

  /** Its work has begun, and a recording is to show it even if the process does not live to end it. */
  awaitWork(start: CompactionStart): void {
    this.#tapped?.foresee(stateOf(cutShort(start)), { hasEnded: false });
  }

  /** Likewise, where it has ended and waits for the archive, or for an earlier one that does. */
  awaitTurn(record: CompactionRecord): void {
    this.#tapped?.foresee(stateOf(record), { hasEnded: true });
  }

  /** An SDK may consult the trigger and summarise in one call, so the span becomes the parent whenever it opens. */
  run<Result>(work: () => Result): Result {
    const outer = context.active();
    const current = (): Context => (this.#span ? trace.setSpan(outer, this.#span) : outer);
    const following: Context = {
      getValue: (key) => current().getValue(key),
      setValue: (key, value) => current().setValue(key, value),
      deleteValue: (key) => current().deleteValue(key),
    };
    return context.with(this.#span ? current() : following, work);
  }

  describe(record: CompactionRecord): void {
    guard(() => {
      this.#span?.updateName(nameOf(record));
      this.#span?.setAttributes(spanAttributes(record));
      // No message and no exception event: a provider's error quotes the prompt.
      if (record.outcome === 'failed') this.#span?.setStatus({ code: SpanStatusCode.ERROR });
    });
    const forms = guard(() => this.run(() => exportPart(this.#instances, record))) ?? [];
    for (const content of forms) guard(() => this.#span?.setAttributes(content));
    guard(() => this.#tapped?.end(stateOf(record, forms.at(-1))));
  }

  close(endTime?: Date): void {
    guard(() => this.#span?.end(endTime));
    this.#tapped?.discard();
  }
}
