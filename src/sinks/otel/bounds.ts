import { hashOf } from '../../engine/text/hash.js';
import { REGISTRY } from '../../model/registry.js';
import * as semconv from '../../semconv.js';

const MAX_LENGTH = 256;
/** A ref is of no use once it is cut, and may be a URL. */
const MAX_REF_LENGTH = 2048;
const HASH_LENGTH = 16;

/** A long text keeps its start and gains a hash of the whole, so that two long ids stay two. */
export function shortened(text: string, limit = MAX_LENGTH): string {
  if (text.length <= limit) return text;
  const start = text.slice(0, limit - HASH_LENGTH - 1).replace(/[\ud800-\udbff]$/, '');
  // Copied, since a slice keeps the whole text in memory.
  return `${structuredClone(start)}~${hashOf(text).toString(16).padStart(HASH_LENGTH, '0')}`;
}

/**
 * What may be exported for an attribute whose value came from the app or the wire. A value that its enum does not list
 * would make a metric series of its own: such a trigger is `custom`, and anything else is unknown.
 */
export function boundedValue(key: string, value: unknown): unknown {
  if (value === undefined) return undefined;
  const { type, members, open } = REGISTRY.attributes[key] ?? {};
  if (type !== 'string') return value;
  if (!value && value !== 0) return undefined;
  if (members && !open && !members.includes(value as string))
    return key === semconv.ATTR_GEN_AI_COMPACTION_TRIGGER ? semconv.GEN_AI_COMPACTION_TRIGGER_VALUE_CUSTOM : undefined;
  if (typeof value === 'object' || typeof value === 'function') return undefined;
  return shortened(String(value), key === semconv.ATTR_GEN_AI_COMPACTION_ARCHIVE_REF ? MAX_REF_LENGTH : MAX_LENGTH);
}

/** The attributes that are known, each within its bounds. */
export function bounded<Attributes extends object>(attributes: Attributes): Attributes {
  const known: Record<string, unknown> = {};
  for (const key of Object.keys(attributes)) {
    const value = boundedValue(key, attributes[key as keyof Attributes]);
    if (value !== undefined) known[key] = value;
  }
  return known as Attributes;
}
