// Prints the CPU time of one variant's accounting and of JSON.stringify, at both sizes, for each round.
import { deepEqual } from 'node:assert/strict';
import { CompactionInstrumentation, type CompactionRecord } from 'otel-compaction';
import { cpuTime, interleave } from '../figures.js';
import { conversationOf, prose, question, reloaded, textOf } from '../workloads/conversation.js';
import { registerProviders } from '../workloads/providers.js';
import { contentOf } from '../workloads/turns.js';

export type Variant = 'plain' | 'copies' | 'objects' | 'pins' | 'input' | 'text-only input';

const KEPT = 20;
const WARM_UP_ROUNDS = 5;
const ROUNDS = 15;
const PINS = ['never book non-refundable fares', 'Marta is allergic to peanuts', 'the budget is 900 euros'];

const variant = process.argv[2] as Variant;
let record: CompactionRecord | undefined;
let conversations = 0;
registerProviders();
const compaction = new CompactionInstrumentation({
  pinned: variant === 'pins' ? PINS : undefined,
  onCompaction(latest) {
    record = latest;
  },
});

function timed(repeats: number, work: () => void): () => number {
  return () => {
    const start = cpuTime();
    for (let count = 0; count < repeats; count++) work();
    return (cpuTime() - start) / repeats;
  };
}

function subjectsAt(size: number, repeats: number): (() => number)[] {
  // The summary loses one pin, which is the costly case: everything removed is searched for it.
  const entries = conversationOf(size).with(size / 2, question(`${prose(200)} ${PINS[0]}`));
  const items: readonly object[] = variant === 'objects' ? entries.map(contentOf) : entries;
  const kept = variant === 'copies' ? reloaded(items.slice(-size / 2)) : items.slice(-KEPT);
  const after = [reloaded(question(`${prose(2000)} ${PINS[1]}, ${PINS[2]}`)), ...kept];
  const removed = entries.slice(0, -KEPT);
  const shown = variant === 'input' ? removed : removed.filter((entry) => entry.type === 'message');
  const prompt = reloaded(shown.map(textOf).join('\n'));
  const hasInput = variant.endsWith('input');
  const unsummarized = hasInput ? removed.length - shown.length : undefined;
  const account = (): void => {
    record = undefined;
    const options = { items, conversationId: `conversation-${conversations++}`, tokenThreshold: 200 * size };
    compaction.traceCompaction(
      { ...options, trigger: 'token_threshold', strategy: 'summarize', effect: 'write' },
      (step) => {
        if (hasInput) step.setSummarizerInput(prompt);
        return after;
      },
    );
    const { itemsRemoved, itemsUnsummarized, warnings } = record as unknown as CompactionRecord;
    deepEqual(
      [itemsRemoved, itemsUnsummarized, warnings],
      [
        size - kept.length,
        unsummarized,
        variant === 'pins' ? ['pinned_text_lost'] : unsummarized ? ['unsummarized_content'] : [],
      ],
    );
  };
  return [timed(repeats, account), timed(repeats, () => JSON.stringify(items))];
}

const subjects = [...subjectsAt(1000, 10), ...subjectsAt(10_000, 1)];
const times = await interleave(subjects, WARM_UP_ROUNDS + ROUNDS, (measure) => measure());
console.log(JSON.stringify(times.map((runs) => runs.slice(WARM_UP_ROUNDS))));
