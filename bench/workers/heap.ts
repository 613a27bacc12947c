// Prints how much more memory is in use than before the package was loaded, after each quarter of the compactions.
import { equal } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { bytesInUse } from '../figures.js';
import { type Entry, prose, question, turn } from '../workloads/conversation.js';
import { registerProviders } from '../workloads/providers.js';

export type Shape = 'named' | 'unnamed' | 'one';

const shape = process.argv[2] as Shape;
const total = Number(process.argv[3]);
const emitted = registerProviders();
const before = await bytesInUse();
const { CompactionInstrumentation } = await import('otel-compaction');
const compaction = new CompactionInstrumentation();

const held: number[] = [];
let left: Entry[] = [];
for (let count = 1; count <= total; count++) {
  const conversationId = { named: randomUUID(), unnamed: undefined, one: 'the-one' }[shape];
  const items = [...(shape === 'one' ? left : []), ...turn(1), ...turn(1), question(prose(50))];
  left = compaction.traceCompaction({ items, conversationId, strategy: 'summarize', effect: 'write' }, () => [
    question(`Summary ${count}: ${prose(100)}`),
    ...items.slice(-1),
  ]);
  if (count % (total / 4) === 0) held.push((await bytesInUse()) - before);
}
equal((await emitted()).evaluationsByOutcome.applied, total);
console.log(JSON.stringify(held));
