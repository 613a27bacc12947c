// A sliding window makes a compaction of every request, so what is kept of each must be small.

import { entryOf, keyOf } from '../../base/lists.js';

type Ids = readonly (string | undefined)[];

/** As `defined`, which leaves a wide object as a hash table of six times the size. */
export const lean = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;

const MAX_SHARED = 10_000;
const sharedValues = new Map<string, unknown>();

/** An equal value that was given before, if there is one. Neither may be changed afterwards. */
export function sharedValue<Value extends object>(value: Value): Value {
  if (sharedValues.size >= MAX_SHARED) sharedValues.clear();
  return entryOf(sharedValues, JSON.stringify(value), () => value) as Value;
}

/** A map for keys whose first id is nearly always enough. It then keeps no key but that id, which the value holds too. */
export class IdMap<Value> {
  readonly #values = new Map<string | undefined, Value>();
  readonly #idsOf: (value: Value) => Ids;

  constructor(idsOf: (value: Value) => Ids) {
    this.#idsOf = idsOf;
  }

  get(ids: Ids): Value | undefined {
    return this.#values.get(this.#keyOf(ids));
  }

  set(value: Value): Value {
    this.#values.set(this.#keyOf(this.#idsOf(value)), value);
    return value;
  }

  values(): Iterable<Value> {
    return this.#values.values();
  }

  /** Hands over the values, and keeps none. */
  drain(): Value[] {
    const values = [...this.#values.values()];
    this.#values.clear();
    return values;
  }

  #keyOf(ids: Ids): string | undefined {
    const holder = this.#values.get(ids[0]);
    return !holder || this.#idsOf(holder).every((id, at) => id === ids[at]) ? ids[0] : keyOf(...ids);
  }
}
