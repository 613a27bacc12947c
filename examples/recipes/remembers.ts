// A test that fails, since the plain loop drops what the user said first: npx tsx examples/recipes/remembers.ts
import { after, test } from 'node:test';
import { assertRemembers } from 'otel-compaction/testing';
import { startChatModel } from './scripted-models.js';

const model = await startChatModel();
process.env.OPENAI_BASE_URL = model.baseURL;
process.env.OPENAI_API_KEY = 'scripted';
after(model.close);

const planTheWeek = (): Promise<unknown> => import('./plain-loop.js');

test('the agent remembers an allergy', async () => {
  await assertRemembers('allergic to peanuts', planTheWeek);
});
