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
