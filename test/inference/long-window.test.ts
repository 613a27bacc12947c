import { createOpenAI } from '@ai-sdk/openai';
import * as sdk from 'ai';
import { expect, test } from 'vitest';
import { countWords, turns, user } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';
import { startApp } from './app.js';

test('a window over a long list counts all that it leaves out', async () => {
  const { compaction, records } = instrument({ countTokens: countWords });
  const { generateText } = compaction.manuallyInstrument(sdk);
  const { server } = await startApp();
  const model = createOpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none' }).chat('main');
  const messages = turns(200);
  const expected = [];
  for (let turn = 0; turn < 24; turn++) {
    messages.push(user(`next ${turn}?`));
    await generateText({ model, messages, prepareStep: (step) => ({ messages: step.messages.slice(-9) }) } as never);
    const removed = messages.length - server.requests.at(-1).entries.length;
    expected.push({
      itemsBefore: messages.length,
      itemsRemoved: removed,
      removed: { user_message: removed / 2, assistant_message: removed / 2 },
      tokensBefore: 2 * messages.length,
      ...(turn > 0 && { itemsNewlyRemoved: 2 }),
    });
    messages.push({ role: 'assistant', content: `Answer ${turn}.` });
  }

  expect(records).toMatchObject(expected);
});

test.each([
  ['a system message among it, which is no item', { role: 'system', content: 'The plan has changed.' }, false],
  ['one old message that it keeps', user('Remember this.'), true],
])('a window over a long list is exact with %s', async (_, old, isKept) => {
  const { compaction, records } = instrument();
  const { generateText } = compaction.manuallyInstrument(sdk);
  const { server } = await startApp();
  const model = createOpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none' }).chat('main');
  const messages = turns(200, isKept ? 1000 : 2000).toSpliced(100, 0, old);
  const expected = [];
  for (let turn = 0; turn < 4; turn++) {
    messages.push(user(`next ${turn}?`));
    const prepareStep = (step) => ({
      messages: [...(isKept && turn > 1 ? [step.messages[100]] : []), ...step.messages.slice(-9)],
    });
    await generateText({ model, messages, prepareStep, allowSystemInMessages: true } as never);
    const itemsBefore = messages.filter(({ role }) => role !== 'system').length;
    expected.push({ itemsBefore, itemsRemoved: itemsBefore - server.requests.at(-1).entries.length });
    messages.push({ role: 'assistant', content: `Answer ${turn}.` });
  }

  expect(records).toMatchObject(expected);
});

test('two long lists that are alike at both ends of what is left out have their own sizes', async () => {
  const { compaction, records } = instrument({ countTokens: countWords });
  const { generateText } = compaction.manuallyInstrument(sdk);
  const { server } = await startApp();
  const model = createOpenAI({ baseURL: `${server.url}/0/v1`, apiKey: 'none' }).chat('main');
  const expected = [];
  for (const words of [2, 50]) {
    const messages = [...turns(200, 3000).with(100, user('word '.repeat(words))), ...turns(4, 100 * words)];
    for (let turn = 0; turn < 3; turn++) {
      messages.push(user(`next ${words + turn}?`));
      const prepareStep = (step) => ({ messages: step.messages.slice(-9) });
      const { text } = await generateText({ model, messages, prepareStep } as never);
      expected.push({ tokensBefore: 2 * (messages.length - 1) + words });
      messages.push({ role: 'assistant', content: text });
    }
  }

  expect(records).toMatchObject(expected);
});
