import { context, createContextKey } from '@opentelemetry/api';

/** The key of `suppressTracing` in `@opentelemetry/core`, which the SDK's tracer obeys. */
const SUPPRESS_TRACING = createContextKey('OpenTelemetry SDK Context Key SUPPRESS_TRACING');

/** Runs our own calls on the app's clients, so that they make no spans in its traces. */
export const untraced = <Result>(work: () => Result): Result =>
  context.with(context.active().setValue(SUPPRESS_TRACING, true), work);
