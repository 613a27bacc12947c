import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasType } from '../../../src/cli/check/rules/attribute-type.js';
import { allAttributes, isEnum, isOpen, type Model, membersOf, valuesOf, valueTypeOf } from '../model.js';
import type { Attribute } from '../shapes.js';
import type { Located } from '../source-file.js';

export function* checkAttributes(model: Model, root: string): Iterable<string> {
  const signalNames = [model.span.type, ...[...model.metrics, ...model.events].map(({ name }) => name)];
  for (const attribute of allAttributes(model)) {
    yield* checkExamples(attribute);
    for (const { annotations, at } of membersOf(attribute)) {
      const unknown = annotations?.otel_compaction?.only_on?.find((name) => !signalNames.includes(name));
      if (unknown) yield `${at('annotations', 'otel_compaction', 'only_on')}: unknown signal "${unknown}"`;
    }
  }
  for (const { key, type, annotations, at } of model.ownAttributes) {
    const schema = annotations?.otel_compaction?.json_schema;
    if (type === 'any' && !(schema && existsSync(join(root, schema)))) {
      yield `${at('type')}: "${key}" has type any, so its json_schema annotation must name a JSON Schema file`;
    }
  }
}

function* checkExamples(attribute: Located<Attribute>): Iterable<string> {
  const { key, examples, at } = attribute;
  const type = valueTypeOf(attribute);
  const explainsItself = isEnum(attribute) || type === 'boolean' || type === 'any';
  if (examples.length === 0 && !explainsItself) yield `${at()}: "${key}" needs examples`;

  for (const [index, example] of examples.entries()) {
    const subject = `${at('examples', index)}: the example ${JSON.stringify(example)}`;
    if (!hasType(example, type)) {
      yield `${subject} is not of type ${type}`;
    } else if (isEnum(attribute) && !isOpen(attribute) && !valuesOf(attribute).includes(String(example))) {
      yield `${subject} is not a member of "${key}"`;
    }
  }
}
