/** For every list that stays empty. */
export const NONE: readonly never[] = Object.freeze([]);

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const median = (values: readonly number[]): number | undefined =>
  values.toSorted((a, b) => a - b)[values.length >> 1];

export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Value, Key>(values: Iterable<Value>, keyFor: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) {
    const key = keyFor(value);
    // V8 would give an empty list room for seventeen, and most groups stay at one.
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

/** Oldest first, after those whose time is unknown. */
export const byTime = (a: { time?: number }, b: { time?: number }): number => (a.time ?? 0) - (b.time ?? 0);

/** One key for a `Map`, of several ids. */
export const keyOf = (...ids: (string | undefined)[]): string => JSON.stringify(ids);
