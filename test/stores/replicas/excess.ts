import type { Numbers } from './numbers.js';

type Fields = Record<string, unknown>;

/** A compaction that goes unseen moves the places of the others in its turn, so only turns are compared. */
const turnOf = (place: unknown) => (place === undefined ? undefined : String(place).split('.')[0]);

function factsOf({ id, previous_id, start_timestamp, end_timestamp, ...fields }: Fields): Fields {
  // A miss names the last compaction that is known to have taken the thing, which may not be the last that did.
  return { ...fields, id: fields.event === 'miss' ? undefined : turnOf(id), previous_id: turnOf(previous_id) };
}

/** The fields that say something else than `truth` does. A list may lack members. */
const wrongIn = (fields: Fields, truth: Fields): string[] =>
  Object.entries(fields).flatMap(([name, value]) => {
    const own = truth[name];
    const isTrue = Array.isArray(value) ? value.every((each) => (own as unknown[])?.includes(each)) : value === own;
    return isTrue || value === undefined ? [] : `${name} is ${value}, not ${own}`;
  });

/** Each signal must have one of its own in `truth`, of the same turn and kind. */
function untrueOf(signals: Fields[], truth: Fields[]): string[] {
  const unmatched = truth.map(factsOf);
  return signals.map(factsOf).flatMap((signal) => {
    const [nearest] = unmatched
      .filter(({ turn, event }) => turn === signal.turn && event === signal.event)
      .sort((one, other) => wrongIn(signal, one).length - wrongIn(signal, other).length);
    if (nearest) unmatched.splice(unmatched.indexOf(nearest), 1);
    const faults = nearest ? wrongIn(signal, nearest) : ['is extra'];
    return faults.map((fault) => `turn ${signal.turn}, ${signal.event}: ${fault}`);
  });
}

const signalsOf = ({ compactions, events }: Numbers): Fields[] => [
  ...Object.entries(compactions).map(([place, fields]) => ({ ...fields, turn: turnOf(place), event: 'compaction' })),
  ...events,
];

/** What `numbers` say that one process, which saw every turn, does not. They may leave out anything, even a label. */
export function excessIn(numbers: Numbers, truth: Numbers): string[] {
  const totalOf = ({ metrics }: Numbers, series: string) =>
    Object.entries(metrics)
      .filter(([other]) => series.split(' ').every((word) => other.split(' ').includes(word)))
      .reduce((sum, [, total]) => sum + total, 0);
  const metrics = Object.keys(numbers.metrics).flatMap((series) => {
    const [total, most] = [totalOf(numbers, series), totalOf(truth, series)];
    return total > most ? `${series} is ${total}, not ${most}` : [];
  });
  return [...untrueOf(signalsOf(numbers), signalsOf(truth)), ...metrics];
}
