import * as api from '@opentelemetry/api';
import { type LoggerProvider, logs } from '@opentelemetry/api-logs';
import { isPlaceholder } from './placeholder.js';

/** A logger provider of either line of the SDK, whose types come from different packages. */
export interface EventProvider {
  getLogger(name: string, version?: string): { emit(record: never): void };
}

/** From 1.10 the API holds the logs API itself, with a global of its own, and takes structured attributes. */
export const logsOfApi = Reflect.get(api, 'logs') as typeof logs | undefined;

/** SDK 2 registers with the separate logs API, whichever version of the main one we were given. */
export function globalLoggerProvider(): LoggerProvider {
  const provider = logsOfApi?.getLoggerProvider();
  return provider && !isPlaceholder(provider) ? provider : logs.getLoggerProvider();
}
