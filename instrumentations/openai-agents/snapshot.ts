import { isDeepStrictEqual } from 'node:util';

type Entries = readonly unknown[];
/** A copy that shares its strings, so that making it and comparing with it cost nothing for their length. */
export function snapshotOf<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(snapshotOf) as Value;
  if (typeof value !== 'object' || value?.constructor?.name !== 'Object') return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, snapshotOf(field)])) as Value;
}

/** Whether every entry is still there, unchanged and in order, whatever was added. */
export function keepsAll(before: Entries, after: Entries): boolean {
  let found = 0;
  for (const entry of after) if (found < before.length && isDeepStrictEqual(entry, before[found])) found++;
  return found === before.length;
}
