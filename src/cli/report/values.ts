// Anyone may have written the input, so a value of the wrong type is an unknown one.

/** The one copy of a text. V8 keeps property names in a table of its own, from which unused ones are collected. */
const shared = (text: string): string => Object.keys({ __proto__: null, [text]: 0 })[0] ?? text;

export const asText = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? shared(value) : undefined;

export const asTexts = (value: unknown): string[] => [value].flat().flatMap((entry) => asText(entry) ?? []);

export const asCount = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;

const YEAR_3000 = Date.UTC(3000, 0);

/** Epoch milliseconds. A time beyond the year 3000 was written in the wrong unit. */
export function asTime(value: unknown, millisecondsPerUnit = 1): number | undefined {
  const time = (asCount(value) ?? 0) * millisecondsPerUnit;
  return time > 0 && time < YEAR_3000 ? time : undefined;
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const median = (values: readonly number[]): number | undefined =>
  values.toSorted((a, b) => a - b)[values.length >> 1];

export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

/** One key for a `Map`, of several ids. */
export const keyOf = (...ids: (string | undefined)[]): string => JSON.stringify(ids);
