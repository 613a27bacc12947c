// Reduces the turns of a conversation to what two runs of it can be compared by: no ids, times or durations.

interface Signal {
  name: string;
  attributes: Record<string, unknown>;
  /** It is of a cut in the turn before, which waited to be told from a side call. */
  isLate?: boolean;
}

/** What one turn exported. */
export interface Exported {
  spans: Signal[];
  events: Signal[];
  /** Deltas: a counter's number, or a histogram's count and sum. */
  points: (Signal & { value: unknown })[];
}

const PREFIX = 'gen_ai.compaction.';
const short = (name: string) => name.replace(PREFIX, '');
const isCompaction = ({ name }: Signal) => name.startsWith('compact_context');

export interface Numbers {
  /** The attributes of each compaction, by its place: "5.0" is the first of turn 5. Ids have become places too. */
  compactions: Record<string, Record<string, unknown>>;
  /** Each event, with its turn. */
  events: Record<string, unknown>[];
  /** The total of each series, by its name and attributes. */
  metrics: Record<string, number>;
}

export function numbersOf(turns: readonly Exported[]): Numbers {
  const counts = new Map<number, number>();
  const placed = turns.flatMap(({ spans }, told) =>
    spans.filter(isCompaction).map(({ attributes, isLate }) => {
      const turn = isLate ? told - 1 : told;
      counts.set(turn, (counts.get(turn) ?? -1) + 1);
      return { attributes, isLate, turn, place: `${turn}.${counts.get(turn)}` };
    }),
  );
  const turnOf = ({ name, attributes }: Signal, told: number) =>
    placed.find(
      (each) =>
        each.isLate && name.endsWith('next_call') && each.attributes[`${PREFIX}id`] === attributes[`${PREFIX}id`],
    )?.turn ?? told;
  const places = new Map(placed.map(({ attributes, place }) => [attributes[`${PREFIX}id`], place]));
  const comparable = (attributes: Signal['attributes']) =>
    Object.fromEntries(
      Object.entries(attributes).map(([name, value]) => [
        short(name),
        name.endsWith('_timestamp') ? 'known' : (places.get(value) ?? value),
      ]),
    );

  const metrics: Numbers['metrics'] = {};
  for (const { name, attributes, value } of turns.flatMap(({ points }) => points)) {
    const labels = Object.entries(attributes).map(([key, each]) => `${short(key)}=${each}`);
    const series = [short(name), ...labels.sort()].join(' ');
    const { count, sum } = typeof value === 'number' ? { count: value, sum: value } : (value as Record<string, number>);
    metrics[series] = (metrics[series] ?? 0) + (name.endsWith('duration') ? count : sum);
  }
  return {
    compactions: Object.fromEntries(placed.map(({ attributes, place }) => [place, comparable(attributes)])),
    events: turns.flatMap(({ events }, turn) =>
      events.map((event) => ({ turn: turnOf(event, turn), event: short(event.name), ...comparable(event.attributes) })),
    ),
    metrics,
  };
}
