import { expect, onTestFinished, test } from 'vitest';
import { scratchApps } from '../package/scratch-app.js';
import { startModelServer } from '../support/model-server.js';
import { CLI, LOOP, NODE, record, start } from './record-support.js';

const newApp = scratchApps();

/** Records an app that has `post(path, body)`, and `ask(messages)` for a chat completion. */
async function recorded(work: string) {
  const server = await startModelServer();
  onTestFinished(() => server.close());
  const app = newApp();
  const source = `${LOOP}
    const post = async (path, body) =>
      (await fetch('${server.url}/v1/' + path, { method: 'POST', body: JSON.stringify({ model: 'gpt-5', ...body }) })).json();
    const ask = async (messages) => (await post('chat/completions', { messages })).choices[0].message;
    (async () => { ${work} })();`;
  const { stderr } = await record(app, [NODE, app.write('app.cjs', source)]);
  return { lastLine: stderr, server, run: (...args: string[]) => start(app, [NODE, CLI, ...args]).ended };
}

test("an announced summariser's call is counted", async () => {
  const { lastLine, server } = await recorded('await ask(await compact(async () => [await ask(items)]));');
  expect(server.requests).toHaveLength(2);
  expect(lastLine).toContain('Recorded 2 model calls, 1 compaction');
});

test('a history that the server holds gets no all-clear', async () => {
  const { lastLine } = await recorded(`
    const { id } = await post('responses', { input: 'Hello' });
    await post('responses', { input: 'Again', previous_response_id: id });`);
  expect(lastLine).toContain('Recorded 2 model calls. The server holds the history');
  expect(lastLine).not.toContain('No call forgot');
});

test('only the pin that never matched is named', async () => {
  const { lastLine } = await recorded("compaction.setConfig({ pinned: ['X123', 'gluten'] }); await ask(items);");
  expect(lastLine).toContain('The pin "gluten" never matched anything');
  expect(lastLine).not.toContain('X123');
});

test('a window in a recording with no sign of a prompt cache has a verdict', async () => {
  const { run } = await recorded(`
    const history = [];
    for (let turn = 0; turn < 8; turn++) {
      history.push({ role: 'user', content: ('What shall I cook on day ' + turn + '? ').repeat(20) });
      history.push(await ask(history.slice(-7)));
    }`);
  const { payoff } = JSON.parse((await run('report', '--json')).stdout).overall;
  expect(payoff.verdicts).toEqual({ paid: 4, not_yet: 0, did_not_pay: 0, unknown: 0 });
});

test('a process for each turn gets no all-clear', async () => {
  const { lastLine } = await recorded(`
    const turn = process.argv[2];
    if (turn) return ask(['user', 'assistant', 'user'].map((role, at) => ({ role, content: 'Message ' + turn + at })));
    for (const each of ['1', '2']) require('node:child_process').fork(__filename, [each]);`);
  expect(lastLine).toContain('Recorded 2 model calls. Without the state option');
  expect(lastLine).not.toContain('No call forgot');
});
