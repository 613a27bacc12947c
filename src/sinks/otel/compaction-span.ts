import { type Context, context, type Span, type SpanContext, SpanKind, trace } from '@opentelemetry/api';
import { backdatedTo } from '../../base/clock.js';
import { guard } from '../../base/guard.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { CompactionStart } from '../../model/record.js';
import type { Instances } from '../instances.js';
import type { TracePlace } from '../sink.js';
import { spanName, startAttributes } from './attributes.js';

const dateOf = (time: number | undefined): Date | undefined => (time === undefined ? undefined : new Date(time));

/** The span of a compaction that may yet be declined, and then never opens. No method throws a fault of its own. */
export class CompactionSpan implements TracePlace {
  readonly #instances: Instances;
  readonly #parent: Context;
  span: Span | undefined;
  startTime: number | undefined;

  constructor(instances: Instances, parent: Context) {
    this.#parent = parent;
    this.#instances = instances;
  }

  get parent(): SpanContext | undefined {
    return trace.getSpanContext(this.#parent);
  }

  open(start: CompactionStart, startTime: number | undefined): void {
    const time = startTime ?? backdatedTo();
    this.startTime = time;
    guard(() => {
      const tracer = this.#instances.tracerProvider.getTracer(PACKAGE_NAME, PACKAGE_VERSION);
      const options = { kind: SpanKind.INTERNAL, attributes: startAttributes(start), startTime: dateOf(time) };
      const span = tracer.startSpan(spanName(start), options, this.#parent);
      // The host's own spans will ask this of their parent: if it throws, it must throw here.
      span.spanContext();
      this.span = span;
    });
  }

  /** An SDK may consult the trigger and summarise in one call, so the span becomes the parent whenever it opens. */
  run<Result>(work: () => Result): Result {
    const outer = context.active();
    const current = (): Context => (this.span ? trace.setSpan(outer, this.span) : outer);
    const following: Context = {
      getValue: (key) => current().getValue(key),
      setValue: (key, value) => current().setValue(key, value),
      deleteValue: (key) => current().deleteValue(key),
    };
    return context.with(this.span ? current() : following, work);
  }

  close(endTime?: Date): void {
    guard(() => this.span?.end(endTime ?? dateOf(backdatedTo())));
  }
}
