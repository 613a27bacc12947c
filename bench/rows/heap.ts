import { megabytes, type Row } from '../figures.js';
import { runNode, workerFile } from '../processes.js';
import { WITH_REGISTER } from '../subjects.js';
import type { Shape } from '../workers/heap.js';
import type { Live } from '../workers/live.js';

const LIMIT = 48e6;
/** It is flat if the second half of the run adds no more than this. */
const SLACK = 1e6;
const RUNS: readonly [work: string, shape: Shape, compactions: number][] = [
  ['100,000 conversations with ids', 'named', 100_000],
  ['100,000 conversations without ids', 'unnamed', 100_000],
  ['10,000 compactions of one conversation', 'one', 10_000],
];

export async function* heap(): AsyncIterable<Row> {
  for (const [work, shape, compactions] of RUNS) {
    const held = runNode<number[]>(['--expose-gc', workerFile('heap'), shape, String(compactions)]);
    const [, half, , end] = held as [number, number, number, number];
    yield {
      work: `Heap after ${work}`,
      ours: megabytes(end),
      beside: `after each quarter: ${held.map(megabytes).join(', ')}`,
      target: `flat, under ${LIMIT / 1e6} MB`,
      isMet: Math.max(...held) < LIMIT && end - half <= SLACK,
    };
  }
  const live = runNode<Live>(['--expose-gc', workerFile('live'), '1500']);
  yield {
    work: 'Heap with 1,500 live conversations of 400 items',
    ours: megabytes(live.bytes),
    beside: `${live.exact} of ${live.conversations} then have their loss counted exactly`,
    target: `all exact, under ${LIMIT / 1e6} MB`,
    isMet: live.bytes < LIMIT && live.exact === live.conversations,
  };
  const blockMs = runNode<number>([...WITH_REGISTER, workerFile('idle')]);
  yield {
    work: 'The longest block of the event loop in 25 idle seconds',
    ours: `${blockMs.toFixed(1)} ms`,
    beside: `${runNode<number>([workerFile('idle')]).toFixed(1)} ms without us`,
    target: '',
    isMet: undefined,
  };
}
