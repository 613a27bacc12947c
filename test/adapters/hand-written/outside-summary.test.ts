import { expect, test } from 'vitest';
import { type Message, startApp, user } from '../../inference/app.js';
import { exported, instrument } from '../../support/telemetry.js';

const asItems = (list: Message[]) => list.map(({ kind, text }) => ({ role: kind, content: text }));
const summaryAt = (turn: number) => `By turn ${turn} the user had asked about order B-20417 and about several dinners.`;

/** A loop that keeps its summary in the instructions, and the last two messages in its list. */
async function converse({ namesSummary = true, summaryFor = summaryAt, afterwards = async (_send, _old) => {} } = {}) {
  const { compaction, records } = instrument({ pinned: ['B-20417'] });
  const { send } = await startApp();
  const lost: number[] = [];
  let list: Message[] = [];
  let summary = '';
  await compaction.withConversation('ana', async () => {
    for (let turn = 1; turn <= 8; turn++) {
      list.push(
        user(turn === 1 ? 'My order is B-20417.' : `Dinner idea ${turn}, please. ${'Nothing heavy. '.repeat(9)}`),
      );
      const system = `You are the shop's assistant.${summary && `\nEarlier: ${summary}`}`;
      list.push((await send(list, { system })).reply);
      if (list.length <= 6) continue;
      const old = list;
      const options = { items: asItems(old), effect: 'write', summary: namesSummary ? summary : undefined };
      await compaction.traceCompaction(options, async (step) => {
        const prompt = [...old, user(`${summary}\nExtend the summary.`)];
        summary = (await send(prompt, { model: 'small', answer: summaryFor(turn) })).reply.text;
        list = old.slice(-2);
        step.setAfter(asItems(list));
        if (namesSummary) step.setSummary(summary);
      });
      lost.push(old.length - list.length);
      await afterwards(send, old);
    }
  });
  return { records, lost };
}

test('a summary that is kept outside the list is named, and the next one takes its place', async () => {
  const { records, lost } = await converse();

  const [first, second] = exported.compactions();
  expect(exported.compactions()).toMatchObject([
    { strategy: 'summarize', summarizer_model: 'small', items_before: 8, items_after: 3, items_removed: lost[0] },
    { strategy: 'summarize', items_before: 9, items_after: 3, items_removed: lost[1] + 1, 'removed.summary': 1 },
  ]);
  expect(second.previous_id).toBe(first.id);
  expect(records.map(({ warnings }) => warnings)).toEqual([[], []]);
  expect(exported.events('next_call').map(({ id, warnings }) => warnings ?? id)).toEqual([first.id, second.id]);
});

test('a pinned text that only the old summary held is lost with it', async () => {
  const { records } = await converse({
    summaryFor: (turn) => (turn === 4 ? summaryAt(turn) : 'They spoke of dinners.'),
  });

  expect(records.map(({ warnings }) => warnings)).toEqual([[], ['pinned_text_lost']]);
});

test('one that is not named is still told only once', async () => {
  const { lost } = await converse({ namesSummary: false });

  expect(exported.compactions().map((span) => span.inferred ?? span.items_removed)).toEqual(lost);
});

test('a side call that is shown the old history does not undo it', async () => {
  await converse({ afterwards: (send, old) => send(old, { model: 'memory', system: 'List the lasting facts.' }) });

  expect(exported.compactions().map((span) => span.calls_since_previous)).toEqual([undefined, 3]);
  expect(exported.events('next_call').map(({ warnings }) => warnings)).toEqual([undefined, undefined]);
});
