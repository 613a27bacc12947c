import { AsyncResource } from 'node:async_hooks';
import { context } from '@opentelemetry/api';

/** What is put off still runs in the trace and the conversation that it came from. */
export const inThisContext = <Args extends unknown[]>(work: (...args: Args) => void): ((...args: Args) => void) =>
  AsyncResource.bind(context.bind(context.active(), work));
