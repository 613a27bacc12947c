import { readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { diskStorage } from '../../src/node/archive/disk.js';
import { ArchiveReader } from '../../src/node/archive/reader.js';
import { traceFact } from '../../src/node/facts/trace.js';
import { ALLERGY, CAREFUL, type Dinner, FORGETFUL, planDinners } from '../archive/incident.js';
import { scratch } from '../archive/support.js';
import { ClaudeSession } from '../import/sessions.js';
import { startApp, user } from '../inference/app.js';
import { instrument } from '../support/telemetry.js';
import { runCli, scratchFolder } from './run-cli.js';

const sample = (name: string) => fileURLToPath(new URL(`../archive/${name}`, import.meta.url));

async function archived(dinners: Record<string, Dinner>, config = {}) {
  const folder = scratch();
  const { compaction, records } = instrument({ archive: folder.archive, ...config });
  const app = await startApp();
  for (const [id, dinner] of Object.entries(dinners))
    await compaction.withConversation(id, () => planDinners(app, dinner));
  await compaction.flush();
  return { ...folder, records, run: (...args: string[]) => runCli([...args, '--dir', folder.dir]) };
}

async function traces(dir: string, fact: string) {
  const found = [];
  for await (const each of new ArchiveReader(diskStorage(dir), expect.unreachable).byOwner())
    found.push(...traceFact(fact, each));
  return found;
}

test('explain names the compaction that lost a fact, and tells it from one that summarised it', async () => {
  const { run, records } = await archived({ careful: { summaries: CAREFUL }, forgetful: { summaries: FORGETFUL } });
  const [json, text] = await Promise.all([run('explain', 'allergy', '--json'), run('explain', 'allergy')]);

  const { id } = records.find(({ conversationId }) => conversationId === 'forgetful');
  const { conversations } = JSON.parse(json.stdout);
  expect(conversations).toMatchObject([
    { conversationId: 'forgetful', lostIn: id, steps: [{ compactionId: id, fate: 'lost' }] },
    { conversationId: 'careful', steps: [false, true].map((isReworded) => ({ fate: 'summarized', isReworded })) },
  ]);
  expect(conversations[1]).not.toHaveProperty('lostIn');
  expect(text).toMatchObject({ code: 0, stderr: '' });
  for (const words of [
    'The user said: "I\'m allergic to peanuts',
    'was shown the message',
    FORGETFUL[0],
    'not come back',
  ])
    expect(text.stdout).toContain(words);
});

describe('a fact', () => {
  test.each<[string, Dinner, object[]]>([
    [
      'that the summariser was not shown',
      { summaries: FORGETFUL, show: (all) => all.slice(1) },
      [{ fate: 'lost', wasShown: false }],
    ],
    [
      'that the second summary drops',
      { summaries: [CAREFUL[0], FORGETFUL[1]] },
      [{ fate: 'summarized' }, { fate: 'lost', wasShown: true }],
    ],
    [
      'that the user gives again',
      { summaries: FORGETFUL, says: { 5: `I told you: ${ALLERGY}` } },
      [{ fate: 'lost' }, { fate: 'kept', cameBack: true }],
    ],
    [
      'that is in the last messages at first',
      { summaries: FORGETFUL, says: { 0: 'Hello.', 2: ALLERGY } },
      [{ fate: 'kept', heldIn: 'user_message' }, { fate: 'lost' }],
    ],
    [
      'that the instructions hold too',
      { summaries: FORGETFUL, system: 'The guest has a peanut allergy.' },
      Array(2).fill({ fate: 'kept', heldIn: 'instructions' }),
    ],
  ])('%s', async (_, dinner, steps) => {
    const { dir } = await archived({ dinner });
    expect(await traces(dir, 'allergy')).toMatchObject([{ steps }]);
  });

  test('is kept by a window until it slides out, with no id to go by', async () => {
    const { dir, archive } = scratch();
    const { compaction, records } = instrument({ archive });
    const { send } = await startApp();
    const history = [];
    for (let turn = 0; turn < 10; turn++) {
      history.push(user(turn === 3 ? ALLERGY : `Day ${turn}?`));
      history.push((await send(history.slice(-7))).reply);
    }
    await compaction.flush();
    const steps = ['kept', 'kept', 'kept', 'lost'].map((fate, at) => ({ fate, compactionId: records[at].id }));
    expect(await traces(dir, 'peanuts')).toMatchObject([{ lostIn: records[3].id, steps }]);
  });

  test('is followed through announced compactions, whose entries are written again, and past one that failed', async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    const said = (content: string) => ({ role: 'user', content });
    let items = ['Hello.', 'Monday?', ALLERGY, 'Tuesday?'].map(said);
    const compact = async (count: number, fails = false) => {
      items = await compaction.traceCompaction({ items, conversationId: 'dinner' }, async (step) => {
        await step.preserve(items.slice(-1));
        if (fails) throw new Error('the store is down');
        return items.slice(count);
      });
    };
    await compact(1);
    await compact(1);
    await compact(1, true).catch(() => {});
    await compact(1);
    await compaction.flush();
    expect(await traces(dir, 'peanuts')).toMatchObject([{ steps: ['kept', 'kept', 'lost'].map((fate) => ({ fate })) }]);
  });

  test('in instructions that an announced compaction is not shown is kept', async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    const { send } = await startApp({ system: 'The guest has a peanut allergy.' });
    await compaction.withConversation('dinner', async () => {
      const history = [];
      for (const text of [ALLERGY, 'Monday?']) history.push(user(text), (await send([...history, user(text)])).reply);
      const items = history.map(({ kind, text }) => ({ role: kind, content: text }));
      compaction.traceCompaction({ items }, () => items.slice(2));
    });
    await compaction.flush();
    expect(await traces(dir, 'allergy')).toMatchObject([{ steps: [{ fate: 'kept', heldIn: 'instructions' }] }]);
  });

  test('is followed through summaries that are put in the instructions', async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    const { send } = await startApp();
    let [history, system] = [[], undefined];
    for (let turn = 0; turn < 9; turn++) {
      history.push(user(turn === 0 ? ALLERGY : `Dinner idea ${turn}`));
      history.push((await send(history, { system })).reply);
      if (history.length <= 6) continue;
      const answer = system ? FORGETFUL[1] : CAREFUL[0];
      await send([...history, user(`${system ?? ''}\nExtend the summary:`)], { answer });
      [system, history] = [`Earlier: ${answer}`, history.slice(-2)];
    }
    await compaction.flush();
    expect(await traces(dir, 'allergy')).toMatchObject([{ steps: [{ fate: 'summarized' }, { fate: 'lost' }] }]);
  });

  test('is not called lost once the record of the context is gone', async () => {
    const { dir, files } = await archived({ dinner: { summaries: FORGETFUL, system: 'Mind the allergy.' } });
    for (const path of files('.kept')) rmSync(path);
    expect(await traces(dir, 'allergy')).toMatchObject([{ steps: [{ fate: 'unknown', reason: 'unrecorded' }] }]);
  });
});

test('show lists the compactions, and prints one with its lost identifiers and pins marked', async () => {
  const { run, records } = await archived(
    { dinner: { summaries: FORGETFUL } },
    { pinned: [/allergic to \w+/, 'allergic to peanuts'] },
  );
  const [{ id, archiveRef }, second] = records;
  const [list, byPrefix, byRef, each, none] = await Promise.all(
    [[], [id.slice(0, 8)], [archiveRef], ['--conversation', 'dinner'], ['nothing']].map((args) => run('show', ...args)),
  );

  expect(list.stdout).toMatch(new RegExp(`^In conversation dinner:\n  ${id}.*4 items.*\n  ${second.id}`));
  expect(byPrefix.stdout).toContain(`Summary:\n  | ${FORGETFUL[0]}`);
  expect(byPrefix.stdout).toContain("| I'm [[allergic to peanuts]]. My order is [[ORD-48213]].");
  expect(byRef.stdout).toBe(byPrefix.stdout);
  expect(each.stdout).toContain(`${byPrefix.stdout}\nCompaction ${second.id}`);
  expect(none).toMatchObject({ code: 1, stdout: '' });
});

test('what a conversation holds cannot steer the terminal', async () => {
  const unsafe = '\u001b[2J\u009b\r\u202e';
  const { run } = await archived({
    [`dinner${unsafe}`]: { summaries: FORGETFUL.map((text) => `${text}${unsafe}!`), says: { 0: `${unsafe} peanuts` } },
  });
  const commands = [['show'], ['show', '--conversation', `dinner${unsafe}`], ['explain', 'peanuts']];
  for (const { stdout } of await Promise.all(commands.map((args) => run(...args)))) {
    expect(stdout).toContain('\\u001b[2J');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test('of a version 1 entry, explain says that it cannot tell', async () => {
  const { stdout } = await runCli(['explain', 'stairs', '--dir', sample('version-1')]);
  expect(stdout).toContain('No stairs, please.');
  expect(stdout).toContain('The archive cannot tell');
});

// Users have such files on disk. Never change the sample.
test('version 2 opens whole', async () => {
  expect(await traces(sample('version-2'), 'vegetarian')).toMatchObject([
    { steps: [{ fate: 'kept' }, { fate: 'kept' }] },
  ]);
  expect(await traces(sample('version-2'), 'allergy')).toMatchObject([
    {
      conversationId: 'dinner',
      steps: [{ fate: 'summarized' }, { fate: 'lost', wasShown: true, summary: FORGETFUL[1] }],
    },
  ]);
});

test('the manual prints what explain does', async () => {
  const [, printed] = /```text\n(.*?)```/s.exec(readFileSync('docs/archive.md', 'utf8'));
  expect((await runCli(['explain', 'allergy', '--dir', sample('version-2')])).stdout).toContain(printed);
});

test.each([[['show']], [['explain', 'allergy']]])('with no archive, %j says how to keep one', async (args) => {
  const result = await runCli(args, { cwd: scratchFolder() });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('record --archive') });
});

test('an identifier that one summary carried on is lost in the next that drops it', async () => {
  const { archive, records } = await archived({ dinner: { summaries: ['The order is ORD-48213.', FORGETFUL[1]] } });
  const entries = await Promise.all(records.map(({ archiveRef }) => archive.read(archiveRef)));
  expect(entries.map(({ lostIdentifiers }) => lostIdentifiers)).toEqual([undefined, ['ORD-48213']]);
});

test('a conversation with no id goes by the label that the report gives it', async () => {
  const { dir, archive } = scratch();
  const { compaction, records } = instrument({ archive });
  const { send } = await startApp();
  const histories = { Ann: [], Bob: [] };
  for (let turn = 0; turn < 5; turn++) {
    for (const [name, history] of Object.entries(histories)) {
      history.push(user(turn === 0 ? `No peanuts for ${name}.` : `${name} asks about day ${turn}.`));
      history.push((await send(history.slice(-5), { answer: `Dish ${turn} for ${name}.` })).reply);
    }
  }
  await compaction.flush();
  const [ann, annAgain, bob, bobAgain] = records.map(({ id }) => id);
  const [ofAnn, ofBob, later] = [ann, bob, bobAgain].map((id) => `no-id:${id.slice(0, 16)}`);
  const run = (...args: string[]) => runCli([...args, '--dir', dir]);
  const [list, ...ofOne] = await Promise.all([
    run('show'),
    run('explain', 'peanuts', '--conversation', ofBob),
    run('explain', 'peanuts', '--conversation', later),
    run('show', '--conversation', ofBob),
    run('search', 'peanuts', '--conversation', ofBob, '--limit', '1'),
  ]);

  expect(list.stdout).toMatch(new RegExp(`In conversation ${ofAnn}:\n  ${ann}.*\n  ${annAgain}.*\n\n`));
  expect(list.stdout).toMatch(new RegExp(`In conversation ${ofBob}:\n  ${bob}.*\n  ${bobAgain}.*\n\n`));
  for (const result of ofOne) {
    expect(result).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('No peanuts for Bob') });
    expect(result.stdout).not.toContain('Ann');
  }
  expect(ofOne[1].stdout).toContain(`In conversation ${ofBob}:`);
  // A summariser that returned nothing looks the same as none.
  expect(ofOne[0].stdout).toContain('if the app has a summariser, check that it returns text');
});

test.each([[['show']], [['explain', 'allergy']], [['search', 'peanuts']]])(
  '%j says so when --conversation matches none',
  async (args) => {
    for (const name of ['lunch', 'no-id:0']) {
      const result = await runCli([...args, '--conversation', name, '--dir', sample('version-2')]);
      expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`has no conversation "${name}"`) });
    }
  },
);

test('a fact that a known conversation never held is said to be absent', async () => {
  const result = await runCli(['explain', 'heights', '--conversation', 'dinner', '--dir', sample('version-2')]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('holds "heights"') });
});

test('a fact is not said to be lost where only some of its words met, and is quoted where it stood', async () => {
  const { archive, dir } = scratch();
  const { compaction } = instrument({ archive });
  const result = (content: string) => ({ role: 'tool', tool_call_id: content, content });
  const chance = [result('running 69 checks on 49 files'), { role: 'assistant', content: 'I will run the checks.' }];
  const next = { role: 'user', content: 'Next' };
  const lists = { never: chance, held: [...chance, result('Then: npm run check')] };
  for (const [conversationId, items] of Object.entries(lists))
    compaction.traceCompaction({ items: [...items, next], conversationId }, () => [next]);
  await compaction.flush();

  expect(await traces(dir, 'npm run check')).toMatchObject([
    { conversationId: 'held', saidIn: { passage: 'Then: npm run check' }, steps: [{ fate: 'lost' }] },
  ]);
});

test("a user's own words come before a chance match in a tool's output", async () => {
  const [earlier, later] = [new ClaudeSession('tool'), new ClaudeSession('user')];
  earlier.user('Which tools are there?');
  earlier.read('tools.md', 'grep searches the contents of files. Set its default to off.');
  for (const text of ['Hello.', 'Add a switch.', 'It must default to off.']) later.user(text);
  for (const session of [earlier, later]) session.compact('Work goes on.');
  const cwd = scratchFolder({ 'a.jsonl': earlier.text, 'b.jsonl': later.text });
  await runCli(['import', '--archive', 'a.jsonl', 'b.jsonl'], { cwd });
  const { conversations } = JSON.parse((await runCli(['explain', 'default to off', '--json'], { cwd })).stdout);

  expect(conversations.map(({ conversationId }) => conversationId)).toEqual(['user', 'tool']);
});
