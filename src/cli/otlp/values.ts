import { type Fields, stringOf } from '../../base/values.js';
import type { Attributes } from './signals.js';

/** Deeper values are dropped, so that no input overflows the stack. */
const MAX_DEPTH = 32;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});

export const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isFields) : []);

/** A 64-bit integer may be written as a string. */
export function numberOf(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** Epoch milliseconds, from nanoseconds, where 0 means unknown. */
export function timeOf(value: unknown): number | undefined {
  const nanoseconds = numberOf(value) ?? 0;
  // Whole microseconds, since a double cannot hold the nanoseconds and would leave noise in their place.
  return nanoseconds > 0 && nanoseconds < 2 ** 64 ? Math.round(nanoseconds / 1e3) / 1e3 : undefined;
}

/** `names` are in the order of their numbers, without the prefix that they share. */
export function enumOf(value: unknown, names: readonly string[]): number | undefined {
  const index = names.findIndex((name) => stringOf(value)?.toUpperCase().endsWith(name));
  return index >= 0 ? index : numberOf(value);
}

/** In lower-case hexadecimal. OTLP writes that, but protobuf's own JSON writes base64. */
export function idOf(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  const id = /^[\da-f]*$/i.test(value) ? value.toLowerCase() : Buffer.from(value, 'base64').toString('hex');
  return /^0*$/.test(id) ? undefined : id;
}

function decodeValue(value: unknown, depth: number): unknown {
  if (!isFields(value) || depth > MAX_DEPTH) return undefined;
  const { arrayValue, kvlistValue } = value;
  if (isFields(arrayValue)) return listOf(arrayValue.values).map((inner) => decodeValue(inner, depth + 1));
  if (isFields(kvlistValue)) return decodeAttributes(kvlistValue.values, undefined, depth + 1);
  const number = value.intValue ?? value.doubleValue;
  if (number !== undefined && number !== null) return numberOf(number) ?? Number.NaN;
  const scalar = value.stringValue ?? value.boolValue ?? value.bytesValue;
  return typeof scalar === 'object' ? undefined : scalar;
}

export function decodeAttributes(list: unknown, isKept = (_key: string): boolean => true, depth = 0): Attributes {
  const entries: [string, unknown][] = [];
  for (const { key, value } of listOf(list)) {
    const decoded = typeof key === 'string' && isKept(key) ? decodeValue(value, depth) : undefined;
    if (decoded !== undefined) entries.push([key as string, decoded]);
  }
  return Object.fromEntries(entries);
}
