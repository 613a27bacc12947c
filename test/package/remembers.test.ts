import { expect, onTestFinished, test } from 'vitest';
import { CLI, NODE, record, start } from '../cli/record-support.js';
import { startModelServer } from '../support/model-server.js';
import { scratchApps } from './scratch-app.js';

const newApp = scratchApps();
const SUMMARY = 'The user is planning dinners for the week.';

/** An app that makes its client as it loads, and does not mention the package. */
async function dinnerApp() {
  const server = await startModelServer(({ model, number }) =>
    model === 'forgetful'
      ? SUMMARY
      : model === 'careful'
        ? `${SUMMARY} They have a peanut allergy.`
        : `Dish ${number}.`,
  );
  onTestFinished(server.close);
  const app = newApp().install('openai', 'vitest');
  app.write(
    'app.mjs',
    `import OpenAI from 'openai';
    const client = new OpenAI({ baseURL: '${server.url}/v1', apiKey: 'none' });
    const ask = async (model, messages) => (await client.chat.completions.create({ model, messages })).choices[0].message;
    export async function chat(summarizer) {
      let messages = [];
      for (const content of ["I'm allergic to peanuts.", 'Monday?', 'Tuesday?', 'Wednesday?', 'Thursday?']) {
        if (messages.length === 6) {
          const summary = await ask(summarizer, [...messages.slice(0, -2), { role: 'user', content: 'Summarise this.' }]);
          messages = [{ role: 'user', content: 'Earlier: ' + summary.content }, ...messages.slice(-2)];
        }
        messages.push({ role: 'user', content });
        messages.push(await ask('cook', messages));
      }
    }`,
  );
  return app;
}

test('record --archive and explain find the summary that lost an allergy', async () => {
  const app = await dinnerApp();
  const main = app.write('main.mjs', "import { chat } from './app.mjs'; await chat('forgetful');");
  await record(app, ['--archive', '--', NODE, main]);
  const { stdout, code } = await start(app, [NODE, CLI, 'explain', 'allergy']).ended;
  expect(stdout).toMatch(/The user said: "I'm allergic to peanuts.*\n {2}lost by compaction/);
  expect(stdout).toContain(SUMMARY);
  expect(code).toBe(0);
});

const IMPORTS = ["import { assertRemembers } from 'otel-compaction/testing';", "import { chat } from './app.mjs';"];

test.each([
  ['node:test', 'before', ['--test']],
  ['node:test', 'after', ['--test']],
  ['vitest', 'before', ['node_modules/vitest/vitest.mjs', 'run']],
  ['vitest', 'after', ['node_modules/vitest/vitest.mjs', 'run']],
])('assertRemembers works in %s, imported %s the app', async (runner, order, args) => {
  const app = await dinnerApp();
  const file = app.write(
    'chat.test.mjs',
    `${(order === 'before' ? IMPORTS : IMPORTS.toReversed()).join('\n')}
    import assert from 'node:assert';
    import { test } from '${runner}';
    test('careful', () => assertRemembers('allergic to peanuts', () => chat('careful')));
    test('forgetful', () => assert.rejects(assertRemembers('allergic to peanuts', () => chat('forgetful')), /was lost.*${SUMMARY}/s));`,
  );
  const { stdout, stderr, code } = await start(app, [NODE, ...args, file], { NO_COLOR: '1' }).ended;
  expect(stdout).toMatch(/pass 2|2 passed/);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
});
