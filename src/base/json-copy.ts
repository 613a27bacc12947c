import { toJson } from './json.js';

/** Past any of these it may be a cycle or too large for JSON, which `toJson` finds out. */
const MAX_DEPTH = 64;
const MAX_VALUES = 100_000;
const MAX_LENGTH = 2 ** 26;

/** JSON has no such values, and would throw on the one and write a number for each byte of the other. */
function asJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (typeof value === 'bigint') return String(value);
  if (original instanceof ArrayBuffer) return Buffer.from(original).toString('base64');
  if (!ArrayBuffer.isView(original)) return value;
  return Buffer.from(original.buffer, original.byteOffset, original.byteLength).toString('base64');
}

const UNUSUAL = Symbol('unusual');

/**
 * The value as JSON would give it back, and it throws where JSON cannot hold it. Text is nearly all of a history and
 * cannot be edited, so the copy shares it. Only what is unusual goes through JSON itself.
 */
export function jsonCopy(value: unknown): unknown {
  const copy = copyOf(value, '', 0, { values: 0, length: 0 });
  return copy === UNUSUAL ? JSON.parse(toJson(value, asJson) ?? 'null') : (copy ?? null);
}

function copyOf(given: unknown, key: string, depth: number, seen: { values: number; length: number }): unknown {
  if (++seen.values > MAX_VALUES || depth > MAX_DEPTH || ArrayBuffer.isView(given)) return UNUSUAL;
  const toJSON: unknown = typeof given === 'object' ? Object(given).toJSON : undefined;
  const value: unknown = typeof toJSON === 'function' ? toJSON.call(given, key) : given;
  seen.length += key.length + (typeof value === 'string' ? value.length : 0);
  if (seen.length > MAX_LENGTH) return UNUSUAL;

  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  // Adding 0 turns -0 into 0.
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : null;
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object') return undefined;

  if (Array.isArray(value)) {
    const list: unknown[] = [];
    for (let index = 0; index < value.length; index++) {
      const copy = copyOf(value[index], String(index), depth + 1, seen);
      if (copy === UNUSUAL) return UNUSUAL;
      list.push(copy ?? null);
    }
    return list;
  }
  if (Object.prototype.toString.call(value) !== '[object Object]') return UNUSUAL;
  const fields: Record<string, unknown> = {};
  for (const name of Object.keys(value)) {
    const copy = name === '__proto__' ? UNUSUAL : copyOf(Reflect.get(value, name), name, depth + 1, seen);
    if (copy === UNUSUAL) return UNUSUAL;
    if (copy !== undefined) fields[name] = copy;
  }
  return fields;
}
