import { REGISTRY } from '../../../model/registry.js';
import { ATTR_GEN_AI_OUTPUT_MESSAGES } from '../../../semconv.js';
import type { Attributes } from '../../otlp/signals.js';
import { checkAttributes } from './attribute-rules.js';
import { checkNumbers } from './number-rules.js';
import type { Violation } from './violation.js';

/** Each is held to the rules of the span's attribute of the same name. The part may have further fields. */
const FIELDS = [
  'items_removed',
  'tokens_before',
  'tokens_after',
  'start_timestamp',
  'end_timestamp',
  'summarizer_model',
  'trigger',
  'effect',
];
const TEXT_FIELDS = ['id', 'content'];

const PART = {
  name: 'the part',
  attributes: Object.fromEntries(FIELDS.map((field) => [REGISTRY.namespace + field, 'recommended' as const])),
};

function partsIn(value: unknown): Attributes[] {
  try {
    const messages: { parts: Attributes[] }[] = typeof value === 'string' ? JSON.parse(value) : value;
    return messages.flatMap(({ parts }) => parts).filter((part) => part?.type === 'compaction');
  } catch {
    return [];
  }
}

function* faultsOf(part: Attributes): Iterable<string> {
  for (const field of TEXT_FIELDS) {
    if (typeof (part[field] ?? '') !== 'string') yield `${field} must be of type string`;
  }
  const attributes = Object.fromEntries(FIELDS.map((field) => [REGISTRY.namespace + field, part[field]]));
  for (const { message } of [...checkAttributes(PART, attributes), ...checkNumbers(attributes)]) {
    yield message.replaceAll(REGISTRY.namespace, '');
  }
}

/** The `CompactionPart`, where content was captured. No message quotes its text. */
export function* checkPart(attributes: Attributes): Iterable<Violation> {
  const messages = attributes[ATTR_GEN_AI_OUTPUT_MESSAGES];
  if (messages === undefined || messages === null) return;
  const rule = 'compaction-part';
  const parts = partsIn(messages);
  if (parts.length === 0) {
    yield {
      rule,
      message: `${ATTR_GEN_AI_OUTPUT_MESSAGES} must be a list of messages, with a part of type "compaction"`,
    };
  }
  for (const part of parts) {
    for (const fault of faultsOf(part)) yield { rule, message: `in the compaction part, ${fault}` };
  }
}
