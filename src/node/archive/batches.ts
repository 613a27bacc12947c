/** The results that are not `undefined`, in order. It works on `size` items at once, and no further than is read. */
export async function* inBatches<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  size: number,
  work: (item: Item) => Promise<Result | undefined>,
): AsyncGenerator<Result> {
  const batch: Item[] = [];
  async function* results(): AsyncGenerator<Result> {
    for (const result of await Promise.all(batch.splice(0).map(work))) if (result !== undefined) yield result;
  }
  for await (const item of items) if (batch.push(item) >= size) yield* results();
  yield* results();
}

export async function allOf<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** The same text in fewer pieces, each of at least `length` but the last. */
export function* joinedTo(length: number, pieces: Iterable<string>): Generator<string> {
  let batch = '';
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < length) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}
