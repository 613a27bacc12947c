/** The indices of the values, under the key of each. */
export function placesBy<Value, Key>(values: readonly Value[], keyOf: (value: Value) => Key): Map<Key, number[]> {
  const places = new Map<Key, number[]>();
  values.forEach((value, index) => {
    const key = keyOf(value);
    const known = places.get(key);
    if (known) known.push(index);
    else places.set(key, [index]);
  });
  return places;
}
