import { SeverityNumber } from '@opentelemetry/api-logs';
import { guard } from '../../base/guard.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import { ATTR_GEN_AI_OUTPUT_MESSAGES } from '../../semconv.js';
import type { Instances } from '../instances.js';
import { bounded } from './bounds.js';

export interface LogEvent {
  readonly name: string;
  readonly attributes: Record<string, unknown>;
}

/** Where a log record had its event name before OTLP gave it a field. */
const EVENT_NAME_KEY = 'event.name';

/**
 * `sdk-logs` drops `eventName` before 0.203, and a list of objects before 0.211. The first public sign of a later one is
 * `Logger.enabled`, from 0.215. Without it, the name is an attribute too, and the messages are JSON text.
 */
function forOlderSdk(eventName: string, attributes: Record<string, unknown>): object {
  const messages = attributes[ATTR_GEN_AI_OUTPUT_MESSAGES];
  const asText = messages !== undefined && { [ATTR_GEN_AI_OUTPUT_MESSAGES]: JSON.stringify(messages) };
  return { ...attributes, ...asText, [EVENT_NAME_KEY]: eventName };
}

/** Emits an event in the active context. */
export function emitEvent(instances: Instances, { name: eventName, attributes: given }: LogEvent): void {
  guard(() => {
    const logger = instances.loggerProvider.getLogger(PACKAGE_NAME, PACKAGE_VERSION);
    const attributes = 'enabled' in logger ? bounded(given) : forOlderSdk(eventName, bounded(given));
    logger.emit({ eventName, attributes, severityNumber: SeverityNumber.INFO } as never);
  });
}
