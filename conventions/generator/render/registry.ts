import type { AttributeDefinition, Registry, SignalDefinition } from '../../../src/model/definitions.js';
import {
  type AttributeHolder,
  allAttributes,
  isEnum,
  type Model,
  membersOf,
  NAMESPACE,
  usesOf,
  valuesOf,
  valueTypeOf,
} from '../model.js';
import type { Attribute } from '../shapes.js';
import type { Located } from '../source-file.js';
import { typescriptFile } from './typescript.js';

export function renderRegistry(model: Model): string {
  const { span } = model;
  const registry: Registry = {
    namespace: NAMESPACE,
    attributes: Object.fromEntries(allAttributes(model).map((entry) => [entry.key, attributeDefinition(entry)])),
    span: {
      ...signalDefinition(model, span.type, span),
      nameAttributes: span.annotations?.otel_compaction?.name_attributes ?? [],
      forbiddenAttributes: span.annotations?.otel_compaction?.forbidden_attributes ?? [],
    },
    metrics: model.metrics.map((metric) => ({
      ...signalDefinition(model, metric.name, metric),
      instrument: metric.instrument,
      unit: metric.unit,
    })),
    events: model.events.map((event) => signalDefinition(model, event.name, event)),
  };
  return typescriptFile([
    "import type { Registry } from './definitions.js';",
    `export const REGISTRY: Registry = ${JSON.stringify(registry)};`,
  ]);
}

function attributeDefinition(attribute: Located<Attribute>): AttributeDefinition {
  const annotations = attribute.annotations?.otel_compaction;
  return {
    type: valueTypeOf(attribute),
    members: isEnum(attribute) ? valuesOf(attribute) : undefined,
    open: annotations?.open,
    onlyOn: recordIfAny(
      membersOf(attribute).map((member) => [member.value, member.annotations?.otel_compaction?.only_on]),
    ),
    identifier: annotations?.identifier,
  };
}

function signalDefinition(model: Model, name: string, signal: AttributeHolder): SignalDefinition {
  const uses = usesOf(model, signal);
  return {
    name,
    attributes: Object.fromEntries(uses.map(({ key, level }) => [key, level])),
    fixedValues: recordIfAny(uses.map(({ key, fixedValue }) => [key, fixedValue])),
  };
}

function recordIfAny<T>(entries: [string, T | undefined][]): Record<string, T> | undefined {
  const defined = entries.filter((entry): entry is [string, T] => entry[1] !== undefined);
  return defined.length > 0 ? Object.fromEntries(defined) : undefined;
}
