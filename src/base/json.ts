import { isFields } from './values.js';

/** A cycle ends here too. */
const MAX_DEPTH = 1000;
const MAX_LENGTH = 2 ** 27;
/** A shorter value is cheaper to measure again than to remember. */
const MIN_REMEMBERED = 4096;

/** `undefined` for text that is not JSON, which is no fault of ours. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * `JSON.stringify`, which also throws for a value that is too deep or too long. Forty objects that each hold the next
 * one twice would keep it busy for hours, so the length is measured first, at the cost of the objects that there are.
 */
export function toJson(value: unknown, replacer?: (key: string, value: unknown) => unknown): string | undefined {
  if (isFields(value)) roughLength(value, 0, new Map());
  return JSON.stringify(value, replacer);
}

function roughLength(value: unknown, depth: number, known: Map<object, number>): number {
  if (!isFields(value)) return typeof value === 'string' ? value.length + 2 : 4;
  if (ArrayBuffer.isView(value)) return value.byteLength;
  let length = known.size > 0 ? (known.get(value) ?? 0) : 0;
  if (length > 0) return length;
  if (depth > MAX_DEPTH) throw new RangeError('the value is nested too deeply');

  const shown: unknown = typeof value.toJSON === 'function' ? value.toJSON() : value;
  if (Array.isArray(shown)) {
    for (let index = 0; index < shown.length && length <= MAX_LENGTH; index++)
      length += 4 + roughLength(shown[index], depth + 1, known);
  } else if (isFields(shown)) {
    // Quicker than `Object.keys`, since it makes no list.
    for (const key in shown)
      if (Object.hasOwn(shown, key)) length += key.length + 4 + roughLength(shown[key], depth + 1, known);
  } else length = roughLength(shown, depth + 1, known);
  if (length > MAX_LENGTH) throw new RangeError('the value is too long');
  if (length >= MIN_REMEMBERED) known.set(value, length);
  return length;
}
