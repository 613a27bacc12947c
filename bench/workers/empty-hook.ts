// Registers a loader hook that does nothing, which is the least that any instrumentation of ESM costs.
import { register } from 'node:module';

register('data:text/javascript,export const resolve = (specifier, context, next) => next(specifier, context)');
