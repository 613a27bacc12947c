// What the other commands say of an import.
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { forgetfulSession, PiSession } from './sessions.js';

const SUMMARY = 'The user asked about an order, and was told that it is on its way.';

async function imported(sessions: { text: string }[], flags = ['--archive']) {
  const cwd = scratchFolder(Object.fromEntries(sessions.map(({ text }, index) => [`s/${index}.jsonl`, text])));
  const cli = (...args: string[]) => runCli([...args, '--dir', 'out'], { cwd });
  expect((await cli('import', 's', ...flags)).code).toBe(0);
  const report = async (...args: string[]) => JSON.parse((await cli('report', '--json', ...args)).stdout);
  return { cli, report };
}

/** Its compaction loses the order's number and whatever `more` adds. */
function forgetful(more = (_: PiSession): unknown => undefined) {
  const session = new PiSession('parent');
  session.user('Where is order ZX-4471?');
  session.say('On its way.');
  more(session);
  const kept = session.user('And the invoice?');
  session.say('It is in the post.');
  session.compact(SUMMARY, kept);
  session.user('Thanks.');
  session.say('You are welcome.', 900);
  return session;
}

test('a prompt that is retyped after a rewind is one miss, however often it is tried', async () => {
  const session = forgetful();
  const point = session.head;
  for (const text of ['Oops.', 'It is ZX-4471.', 'It is ZX-4471.', 'I said ZX-4471.']) {
    session.head = point;
    session.user(text);
    session.say(`Reply ${session.rows.length}`);
    if (text === 'Oops.') continue;
    session.user('Go on.');
    session.say(`Reply ${session.rows.length}`);
  }
  expect((await (await imported([session])).report()).findings).toMatchObject([{ name: 'repeated_by_user', count: 1 }]);
});

test("each fork's miss is on the parent's row, and fails a gate on either", async () => {
  const parent = forgetful();
  const forks = ['one', 'two'].map((id, index) => {
    const fork = new PiSession(id);
    fork.rows.push(...parent.rows.slice(1));
    fork.head = parent.head;
    fork.user('It is ZX-4471.');
    fork.say('Found it.', 1000 + index);
    return fork;
  });
  const { cli, report } = await imported([parent, ...forks]);
  expect((await report()).overall.misses).toBe(2);
  const { conversations } = await report('--conversation', 'parent');
  expect(conversations[0].compactions).toMatchObject([{ misses: [{ type: 'repeated_by_user', count: 2 }] }]);
  const gated = await cli('report', '--conversation', 'one', '--fail-on', 'miss');
  expect(gated).toMatchObject({ code: 1, stderr: expect.stringContaining('1 finding') });
});

test("an extension's message and a shell's output are not the user's", async () => {
  const note = (content: string) => ({ type: 'custom_message', customType: 'notes', content });
  const session = forgetful((pi) => {
    pi.add(note('Avoid shellfish, says ticket AB-9912.'));
    pi.add({ type: 'message', message: { role: 'bashExecution', command: 'ls', output: 'menu' } });
  });
  session.add(note('Order ZX-4471 has shipped.'));
  session.say('Good.');
  const { cli, report } = await imported([session]);
  expect((await cli('explain', 'shellfish')).stdout).toContain('It was in an item of another kind: "Avoid shellfish');
  expect((await cli('show', '--all', '--conversation', 'parent')).stdout).toContain('says ticket AB-9912');
  expect((await report()).overall).toMatchObject({
    removed: { user_message: 1, other: 2 },
    identifiers: { removed: 1 },
    misses: 0,
  });
});

test("explain advises a coding agent's user to use its instructions file, and check takes --dir", async () => {
  const { cli } = await imported([forgetfulSession()]);
  const { stdout } = await cli('explain', 'deploy on a Friday');
  expect(stdout).toMatch(
    /What to change: Put it in CLAUDE\.md.*\n.*--pin "deploy on a Friday" to record, proxy or import\.\n/,
  );
  expect(await cli('check')).toMatchObject({ code: 0, stdout: expect.stringContaining('Passed.') });
});

test('with no compaction, the commands say that there was nothing to archive', async () => {
  const session = new PiSession();
  session.user('I have an allergy.');
  session.say('Noted.');
  const { cli } = await imported([session]);
  for (const args of [['explain', 'allergy'], ['search', 'allergy'], ['show']])
    expect(await cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('no compaction was seen') });
});

test('so they do after a run that recorded nothing', async () => {
  const cwd = scratchFolder({ '.compaction/recordings/run/.gitignore': '*\n' });
  expect((await runCli(['show'], { cwd })).stderr).toContain('no compaction was seen');
  expect((await runCli(['report'], { cwd })).stderr).toContain('The last run recorded nothing');
});

test('after an import without --archive, they say how to keep one', async () => {
  const { cli } = await imported([forgetfulSession()], []);
  expect((await cli('show')).stderr).toContain('import --archive');
});
