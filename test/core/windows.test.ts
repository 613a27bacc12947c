import * as rawAi from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { exported, instrument } from '../support/telemetry.js';

const PIN = 'never book the night flight';
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** A chat route on `ai` that sends its last five messages. The model looks up what `queryFor` gives, if anything. */
function startChat(config = {}, queryFor = (_question: string, _number: number): string | undefined => undefined) {
  const entries = new Map();
  const write = async (entry) => entries.set(entry.compactionId, entry) && entry.compactionId;
  const { compaction, records } = instrument({ archive: { write }, pinned: [PIN], ...config });
  const ai = compaction.manuallyInstrument(rawAi);
  const model = new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const number = model.doGenerateCalls.length;
      const last = prompt.at(-1);
      const query = last.role === 'user' ? queryFor(last.content[0].text, number) : undefined;
      const call = {
        type: 'tool-call',
        toolCallId: `call_${number}`,
        toolName: 'look_up',
        input: JSON.stringify({ query }),
      };
      const content = [query ? call : { type: 'text', text: `Answer ${number}.` }];
      return { content, finishReason: { unified: query ? 'tool-calls' : 'stop' }, usage, warnings: [] };
    },
  });
  const tools = {
    look_up: ai.tool({
      inputSchema: z.object({ query: z.string() }),
      execute: ({ query }) => `All that the handbook says on ${query}.`,
    }),
  };
  const prepareStep = ({ messages, stepNumber }) => (stepNumber > 0 ? {} : { messages: messages.slice(-5) });
  return {
    compaction,
    records,
    model,
    archived: () => [...entries.values()].flatMap(({ items }) => items.map(({ item }) => JSON.stringify(item))),
    async say(messages, ...texts: string[]) {
      for (const content of texts) {
        messages.push({ role: 'user', content });
        const result = await ai.generateText({ model, messages, tools, prepareStep, stopWhen: ai.stepCountIs(2) });
        messages.push(...result.responseMessages);
        await compaction.flush();
      }
    },
  };
}

const questions = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, at) => `question ${from + at}`);
const warningsOf = (records) => records.flatMap(({ warnings }) => warnings);

test('a window with no id archives each item once, and warns once', async () => {
  const { say, archived, records, model } = startChat();
  const messages = [];
  await say(messages, `Please ${PIN}.`, ...questions(2, 20));

  const lost = messages.slice(0, -1 - model.doGenerateCalls.at(-1).prompt.length);
  expect(archived()).toEqual(lost.map((message) => JSON.stringify(message)));
  expect(await exported.count('removed_items')).toBe(lost.length);
  expect(warningsOf(records)).toEqual(['pinned_text_lost']);
});

test('once its state is evicted, nothing is counted, warned of or archived again', async () => {
  const { compaction, say, archived, records } = startChat({ maxStateBytes: 20_000 });
  const messages = [];
  const sayAsAna = (...texts: string[]) => say(compaction.setOwner(messages, 'ana'), ...texts);
  await sayAsAna(`Please ${PIN}.`, ...questions(2, 8));
  for (let user = 0; user < 40; user++)
    await compaction.withConversation(`${user}`, () => say([], `I am user ${user}.`));
  const known = records.length;
  await sayAsAna(...questions(9, 11));

  expect(records.slice(known).map((record) => record.itemsNewlyRemoved)).toEqual([undefined, 2, 2]);
  // The two items that went with the first of these requests are archived, though not counted.
  expect(archived()).toHaveLength(16);
  expect(new Set(archived()).size).toBe(16);
  expect(await exported.count('removed_items')).toBe(14);
  expect(warningsOf(records)).toEqual(['pinned_text_lost']);
});

test('a user who says "thanks" and "continue" again causes no miss', async () => {
  const { say } = startChat({}, (_, number) => `${number}`);
  await say([], 'Fix it.', 'thanks', 'continue', ...questions(1, 4), 'thanks', 'continue', 'continue', 'Why?');

  expect(await exported.count('removed_items')).toBe(36);
  expect(exported.events('miss')).toEqual([]);
});

test.each([
  ['regenerates the last answer', 4, ['question 8', 'question 9']],
  ['edits an earlier question', 20, ['question 4, reworded', ...questions(5, 8)]],
])('a user who %s causes no miss, until a lost call is really made again', async (_, dropped, texts) => {
  const { compaction, say } = startChat({}, (question) => question);
  const messages = [];
  await compaction.withConversation('ana', async () => {
    await say(messages, ...questions(1, 8));
    messages.length -= dropped;
    await say(messages, ...texts);
    expect(exported.events('miss')).toEqual([]);
    await say(messages, 'question 5');
  });

  expect(exported.events('miss')).toHaveLength(1);
  expect(exported.events('next_call').filter((event) => event.warnings)).toEqual([]);
});
