import { expect, test } from 'vitest';
import { scratchApps } from '../package/scratch-app.js';
import { CLI, LOOP, NODE, record, start } from './record-support.js';

const newApp = scratchApps();

/** Some turns over bare `fetch` with a model in the same process, each sending the last `keep` messages. */
const chat = (keep: number, first = '', { turns = 5, end = 'server.close()' } = {}) => `${LOOP} ${first}
  let replies = 0;
  const server = require('node:http').createServer((request, response) => {
    const message = { role: 'assistant', content: 'Dish number ' + ++replies + ' takes an hour, and serves four people.' };
    response.setHeader('content-type', 'application/json');
    request.resume().on('end', () => response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: 'stop' }] })));
  });
  server.listen(0, '127.0.0.1', async () => {
    const history = [];
    for (let turn = 0; turn < ${turns}; turn++) {
      history.push({ role: 'user', content: 'What shall I cook on day ' + turn + '?' });
      const body = JSON.stringify({ model: 'cook', messages: history.slice(-${keep}) });
      const response = await fetch('http://127.0.0.1:' + server.address().port + '/v1/chat/completions', { method: 'POST', body });
      history.push((await response.json()).choices[0].message);
    }
    ${end};
  });`;

async function recorded(source: string) {
  const app = newApp();
  const { stderr } = await record(app, [NODE, app.write('app.cjs', source)]);
  const run = (...args: string[]) => start(app, [NODE, CLI, ...args]).ended;
  return { lastLine: stderr, run };
}

test('a window that nobody announced is one conversation of inferred compactions, and no decisions', async () => {
  const { lastLine, run } = await recorded(chat(5));
  expect(lastLine).toContain('Recorded 5 model calls, 2 compactions (inferred). Next:');

  const { stdout } = await run('report');
  expect(stdout).toContain('2 inferred compactions. Removed 4 items');
  expect(stdout.match(/^CONVERSATION/gm)).toHaveLength(1);
  expect(stdout).not.toContain('decision');
  expect(await run('check')).toMatchObject({ code: 0, stdout: expect.stringContaining('2 compaction spans') });
});

test('an exit while entries wait for the disk leaves no doubt of what each context held', async () => {
  const app = newApp();
  const slowDisk = `const file = await require('node:fs/promises').open(__filename);
    const { sync } = Object.getPrototypeOf(file);
    Object.getPrototypeOf(file).sync = async function () {
      await new Promise((resolve) => setTimeout(resolve, 20));
      return sync.call(this);
    };`;
  const source = chat(5, `(async () => { ${slowDisk} })();`, { turns: 20, end: 'setTimeout(process.exit, 150)' });
  await record(app, ['--archive', NODE, app.write('app.cjs', source)]);

  const { stdout } = await start(app, [NODE, CLI, 'lost']).ended;
  expect(stdout).toContain("After 17 compactions, 17 of the 17 statements in the user's removed messages are gone");
});

test('--pin warns when the window loses that text', async () => {
  const app = newApp();
  const { stderr } = await start(app, [
    NODE,
    CLI,
    'record',
    '--pin',
    'cook on day 1',
    NODE,
    app.write('app.cjs', chat(5)),
  ]).ended;
  expect(stderr).toContain('The pin "cook on day 1" was lost.');
  const [{ compactions }] = JSON.parse((await app.node(CLI, 'report', '--json')).stdout).conversations;
  expect(compactions.map(({ warnings }) => warnings)).toEqual([[], ['pinned_text_lost']]);
});

test('beside decisions, the inferred ones are left out of the rate', async () => {
  const { lastLine, run } = await recorded(chat(5, 'compact(); compaction.recordDeclined();'));
  expect(lastLine).toContain('Recorded 5 model calls, 3 compactions (2 inferred).');
  expect((await run('report')).stdout).toContain(
    '2 inferred compactions, 1 compaction in 2 checks of whether to compact (50%)',
  );
});

test('a loop that keeps everything is told so', async () => {
  const { lastLine, run } = await recorded(chat(99));
  expect(lastLine).toBe(
    'otel-compaction: Recorded 5 model calls. No call was seen to forget anything. For what cannot be seen, read Limits in docs/what-is-seen.md.\n',
  );
  expect((await run('report')).stdout).toContain('5 model calls and no compaction');
});

test('with inference off, a window gets no all-clear', async () => {
  const { lastLine } = await recorded(chat(5, 'compaction.setConfig({ infer: false });'));
  expect(lastLine).toMatch(/infer/);
  expect(lastLine).not.toContain('No call forgot');
});
