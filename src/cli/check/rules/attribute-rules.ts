import type { AttributeDefinition, SignalDefinition } from '../../../model/definitions.js';
import { REGISTRY } from '../../../model/registry.js';
import {
  ATTR_GEN_AI_COMPACTION_WARNING,
  ATTR_GEN_AI_COMPACTION_WARNINGS,
  ATTR_GEN_AI_CONVERSATION_COMPACTED,
} from '../../../semconv.js';
import type { Attributes } from '../../otlp/signals.js';
import { hasType } from './attribute-type.js';
import type { Violation } from './violation.js';

const DEFINITIONS = new Map(Object.entries(REGISTRY.attributes));

/** OpenTelemetry treats null like undefined: the attribute is not set. */
export function presentKeys(attributes: Attributes): string[] {
  return Object.keys(attributes).filter((key) => attributes[key] !== undefined && attributes[key] !== null);
}

export function isIdentifier(key: string): boolean {
  return DEFINITIONS.get(key)?.identifier === true;
}

/** The rules that hold for any signal. Attributes of other conventions are left alone. */
export function* checkAttributes(signal: SignalDefinition, attributes: Attributes): Iterable<Violation> {
  const present = presentKeys(attributes);
  for (const [key, level] of Object.entries(signal.attributes)) {
    if (level === 'required' && !present.includes(key)) {
      yield { rule: 'required-attribute', message: `${key} is required` };
    }
  }
  yield* checkPresent(attributes, signal);
}

/** Without a signal to hold them to, only names and types are checked. */
export function* checkPresent(attributes: Attributes, signal?: SignalDefinition): Iterable<Violation> {
  for (const key of presentKeys(attributes)) {
    const definition = DEFINITIONS.get(key);
    const isOurs = key.startsWith(REGISTRY.namespace);
    if (!definition) {
      if (isOurs) yield { rule: 'undefined-name', message: `${key} is not a defined attribute` };
    } else if (isOurs && signal && !(key in signal.attributes)) {
      yield { rule: 'misplaced-attribute', message: `${key} is not an attribute of ${signal.name}` };
    } else {
      yield* checkValue(signal, key, definition, attributes[key]);
    }
  }
}

function* checkValue(
  signal: SignalDefinition | undefined,
  key: string,
  definition: AttributeDefinition,
  value: unknown,
): Iterable<Violation> {
  if (!hasType(value, definition.type)) {
    yield { rule: 'attribute-type', message: `${key} must be of type ${definition.type}, not ${describe(value)}` };
  } else if (key === ATTR_GEN_AI_CONVERSATION_COMPACTED && value === false) {
    yield { rule: 'compacted-false', message: `${key} is only ever true; leave it out otherwise` };
  } else if (signal) {
    const allowed = allowedValues(signal, key, definition);
    const verb = Array.isArray(value) ? 'has' : 'is';
    for (const each of [value].flat()) {
      if (allowed && !allowed.includes(each as string)) {
        yield {
          rule: 'enum-value',
          message: `${key} ${verb} ${JSON.stringify(each)}; expected ${allowed.join(' or ')}`,
        };
      }
    }
  }
}

function allowedValues(signal: SignalDefinition, key: string, definition: AttributeDefinition): string[] | undefined {
  const fixedValue = signal.fixedValues?.[key];
  if (fixedValue) return [fixedValue];
  // The format has no arrays of an enum, so the list takes its values from the metric's attribute.
  const { open, members, onlyOn } =
    (key === ATTR_GEN_AI_COMPACTION_WARNINGS && DEFINITIONS.get(ATTR_GEN_AI_COMPACTION_WARNING)) || definition;
  if (open) return undefined;
  return members?.filter((member) => onlyOn?.[member]?.includes(signal.name) ?? true);
}

/** A value of the wrong type could be conversation content, so only numbers are quoted. */
function describe(value: unknown): string {
  if (typeof value === 'number') return String(value);
  return Array.isArray(value) ? 'array' : typeof value;
}
