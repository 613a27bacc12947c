import { randomInt } from 'node:crypto';

/** One line of the table. */
export interface Row {
  readonly work: string;
  readonly ours: string;
  readonly beside: string;
  readonly target: string;
  /** Absent where there is no target. */
  readonly isMet: boolean | undefined;
}

function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((one, other) => one - other);
  const at = (sorted.length - 1) * share;
  const below = sorted[Math.floor(at)] as number;
  return below + ((sorted[Math.ceil(at)] as number) - below) * (at % 1);
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

/** Each run against the baseline's run of the same round. */
export const ratios = (runs: readonly number[], baseline: readonly number[]): number[] =>
  runs.map((run, round) => run / (baseline[round] as number));

/** The median, and the middle half of the values. */
export function withSpread(values: readonly number[], unit = '×', digits = 2): string {
  const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => quantile(values, share).toFixed(digits));
  return `${middle}${unit} (${low}–${high})`;
}

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/**
 * Measures every subject once in each round, in a random order. In any order that repeats, the garbage collector can fall
 * into step with it, and always run in the same subject.
 */
export async function interleave<Subject, Result>(
  subjects: readonly Subject[],
  rounds: number,
  measure: (subject: Subject) => Result | Promise<Result>,
): Promise<Result[][]> {
  const results = subjects.map((): Result[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const left = [...subjects.keys()]; left.length > 0; ) {
      const [index = 0] = left.splice(randomInt(left.length), 1);
      results[index]?.push(await measure(subjects[index] as Subject));
    }
  }
  return results;
}

/** Milliseconds of CPU that this process has used, on all of its threads. */
export function cpuTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The heap and external memory after a garbage collection. Needs `--expose-gc`. */
export async function bytesInUse(): Promise<number> {
  for (let round = 0; round < 2; round++) {
    await new Promise(setImmediate);
    (gc as () => void)();
  }
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
