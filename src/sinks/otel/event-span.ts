import { type Attributes, SpanKind } from '@opentelemetry/api';
import { guard } from '../../base/guard.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type { Instances } from '../instances.js';
import { bounded } from './bounds.js';
import type { LogEvent } from './events.js';

/** A scope of their own, so that every span of the package's scope is a compaction, and these can be filtered out. */
const SCOPE = `${PACKAGE_NAME}/events`;

/**
 * Repeats an event as a span, for backends that take only traces. A span event would need a span that is still open,
 * would count against the limit of the app's own events, and is not shown by every backend.
 */
export function emitAsSpan(instances: Instances, { name, attributes }: LogEvent): void {
  guard(() => {
    const options = { kind: SpanKind.INTERNAL, attributes: bounded(attributes) as Attributes };
    instances.tracerProvider.getTracer(SCOPE, PACKAGE_VERSION).startSpan(name, options).end();
  });
}
