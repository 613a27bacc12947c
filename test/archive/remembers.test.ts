import { assertRemembers } from 'otel-compaction/testing';
import { expect, test } from 'vitest';
import { startApp, user } from '../inference/app.js';
import { instrument } from '../support/telemetry.js';
import { CAREFUL, FORGETFUL, planDinners } from './incident.js';
import { scratch } from './support.js';

const dinners = (summaries: string[]) => async () => planDinners(await startApp(), { summaries });

test('a fact that the summaries carry, even reworded, is remembered', async () => {
  const work = () => dinners(CAREFUL)().then(() => 'done');
  expect(await assertRemembers('allergic to peanuts', work)).toBe('done');
});

test.each<[string | RegExp, string[], string]>([
  ['allergic to peanuts', FORGETFUL, FORGETFUL[0]],
  [/allergic to peanuts/g, CAREFUL, CAREFUL[0]],
  ['afraid of heights', CAREFUL, 'was never in a context'],
])('%s is not, and the message says why', async (fact, summaries, message) => {
  await expect(assertRemembers(fact, dinners(summaries))).rejects.toThrow(message);
});

test('a conversation that was never compacted shows nothing', async () => {
  const { send } = await startApp();
  await expect(assertRemembers('peanuts', () => send([user('No peanuts.')]))).rejects.toThrow('Nothing was compacted');
});

test('an error of the work is passed on', async () => {
  const error = new Error('the app broke');
  await expect(assertRemembers('peanuts', () => Promise.reject(error))).rejects.toBe(error);
});

test('two at the same time each judge their own work', async () => {
  const run = (name: string, summaries: string[]) =>
    assertRemembers('peanuts', async () =>
      planDinners(await startApp(), { summaries, system: name, says: { 0: `No peanuts for ${name}.` } }),
    );
  const results = await Promise.allSettled([run('Ann', CAREFUL), run('Bob', FORGETFUL)]);
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
});

test("the app's own instrumentation keeps its records and its refs", async () => {
  const { archive } = scratch();
  const { records } = instrument({ archive });
  await expect(assertRemembers('peanuts', dinners(FORGETFUL))).rejects.toThrow('was lost');
  const entries = await Promise.all(records.map(({ archiveRef }) => archive.read(archiveRef)));
  expect(entries.map(({ summary }) => summary)).toEqual(FORGETFUL);
});

test('the same scripted conversation is judged alike each time', async () => {
  for (const summaries of [CAREFUL, CAREFUL, FORGETFUL, FORGETFUL, CAREFUL]) {
    const verdict = await assertRemembers('peanuts', dinners(summaries)).catch(({ message }) => message);
    expect(verdict).toEqual(summaries === CAREFUL ? undefined : expect.stringContaining('was lost'));
  }
});

test('so is one whose model always gives the same answer, and that ends with its compaction', async () => {
  const { send } = await startApp({ answer: 'Noted, thank you.' });
  const work = async () => {
    const history = [];
    for (const text of ['No peanuts.', 'What shall I cook on Monday?', 'And on Tuesday?']) {
      history.push(user(text));
      history.push((await send(history.slice(-3))).reply);
    }
  };
  for (let run = 0; run < 3; run++) await expect(assertRemembers('peanuts', work)).rejects.toThrow('was lost');
});

test('what a conversation holds cannot steer the terminal through the message', async () => {
  const unsafe = '\u001b[2J\u0007\u009b\u202e';
  const summaries = FORGETFUL.map((text) => `${text}${unsafe}!`);
  const work = async () => planDinners(await startApp(), { summaries, says: { 0: `${unsafe} peanuts` } });
  const message = await assertRemembers('peanuts', work).then(String, (error) => error.message);
  expect(message.split('\\u001b[2J\\u0007\\u009b\\u202e')).toHaveLength(3);
  expect(message.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
});
