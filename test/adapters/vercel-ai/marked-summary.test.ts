import { expect, test } from 'vitest';
import { exported } from '../../support/telemetry.js';
import { chat, type Options, toolCalling, WAYS, watched } from './harness.js';

test.each(Object.entries(WAYS))('%s: the summary is the marked message, whatever else is added', async (_way, run) => {
  const { ai, records } = watched({ captureContent: 'SPAN_ONLY' });
  const { model, sent } = await toolCalling(0);
  const prepareStep = ({ messages }: Options) => ({
    messages: [
      ai.createSummaryMessage('They want Lisbon.'),
      { role: 'user', content: 'The fare table.' },
      messages.at(-1),
    ],
  });
  await run(ai, { model, messages: [ai.createSummaryMessage('From another process.'), ...chat(2)], prepareStep });

  expect(records).toMatchObject([{ part: { content: 'They want Lisbon.' } }]);
  expect(exported.compactions()).toMatchObject([{ 'removed.summary': 1, items_after: sent()[0]?.length }]);
});

test('an empty one is not hidden by the reply that is put after it', async () => {
  const { ai } = watched();
  const { model } = await toolCalling(0);
  const prepareStep = ({ messages }: Options) => ({
    messages: [ai.createSummaryMessage(''), { role: 'assistant', content: 'Understood.' }, messages.at(-1)],
  });
  await WAYS.generateText(ai, { model, messages: chat(2), prepareStep });

  expect(exported.compactions()).toMatchObject([{ warnings: ['empty_summary'] }]);
});
