import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { statementsIn } from '../../src/cli/lost/statements.js';
import { FORGETFUL, planDinners } from '../archive/incident.js';
import { scratch } from '../archive/support.js';
import { prose } from '../harm/chat.js';
import { ClaudeSession, SOURCE, wrapped } from '../import/sessions.js';
import { assistant, type Message, startApp, user } from '../inference/app.js';
import { instrument } from '../support/telemetry.js';
import { runCli, scratchFolder } from './run-cli.js';

const RULE = 'Never deploy on a Friday.';

/** The first summary keeps the rule and the name, and the second only the name. */
function twiceCompacted() {
  const session = new ClaudeSession('fares');
  session.user([
    { type: 'text', text: '<system-reminder>\nAlways obey the linter.\n</system-reminder>' },
    {
      type: 'text',
      text: `Look at the fares. ${RULE} My name is Ada.\nWhy is zone three dear?\n\`\`\`\n${SOURCE}\n\`\`\``,
    },
  ]);
  session.read('src/fares.ts', 'Never round a fare down.');
  session.user('<bash-input>git pull</bash-input>');
  session.user('You must load the skill first.', { isMeta: true });
  session.user('yes');
  session.say('Done.');
  session.compact(wrapped('Ada (her name) asked for a look at the fares. No deploys on Fridays.'));
  session.user('Keep the prices in pence.');
  for (const reply of ['Looking.', 'Changing.', 'Kept.']) session.say(reply);
  session.compact(wrapped("The user's name is Ada. She had the fares looked at."));
  session.say('What next?');
  return session;
}

function folderWith(session: ClaudeSession) {
  const cwd = scratchFolder({ 's.jsonl': session.text });
  const cli = (...args: string[]) => runCli(args, { cwd });
  const lost = async (...args: string[]) => JSON.parse((await cli('lost', '--json', ...args)).stdout).conversations;
  return { cwd, cli, lost };
}

const textsOf = ({ lost }) => lost.map(({ text }) => text);

test('a transcript gives, with nothing written, what its archive gives: rules first, each with its compaction', async () => {
  const { cwd, cli, lost } = folderWith(twiceCompacted());
  const [direct, { stdout }] = await Promise.all([lost('s.jsonl'), cli('lost', 's.jsonl')]);
  expect(readdirSync(cwd)).toEqual(['s.jsonl']);
  await cli('import', '--archive', 's.jsonl');
  const [archived, report] = await Promise.all([lost(), cli('report', '--json')]);

  const [first, second] = JSON.parse(report.stdout).conversations[0].compactions;
  expect(direct).toEqual(archived);
  expect(direct[0].lost).toEqual([
    { text: RULE, kind: 'rule', lostIn: second.id },
    { text: 'Keep the prices in pence.', kind: 'rule', lostIn: second.id },
    { text: 'Why is zone three dear?', kind: 'question', lostIn: first.id },
    { text: 'yes', kind: 'chatter', lostIn: first.id },
    { text: SOURCE, kind: 'pasted', lostIn: first.id },
  ]);
  expect([first.statements, second.statements]).toEqual([
    { lost: 3, rules: 0, unknown: 0 },
    { lost: 2, rules: 2, unknown: 0 },
  ]);
  expect(stdout).toContain('secret-project: "Look at the fares.');
  expect(stdout).toContain(`[2] ${RULE}\n  [2] Keep the prices in pence.\n  And 1 question, 1 short reply, 1 pasted`);
  expect(stdout).toContain('CLAUDE.md');
});

test('what the user has said again since is not lost', async () => {
  const session = twiceCompacted();
  session.user(`I told you. ${RULE}`);
  expect(textsOf((await folderWith(session).lost('s.jsonl'))[0])).not.toContain(RULE);
});

test('the report leads with the loss, and without an archive gives no bare all-clear', async () => {
  const { cli } = folderWith(twiceCompacted());
  const safety = async () => (await cli('report')).stdout.split('\n\n')[0].replace(/\s+/g, ' ');
  await cli('import', 's.jsonl');
  expect(await safety()).toMatch(/failures, but the model no longer has 4 messages of the user's\. .*--archive/);
  await cli('import', '--archive', 's.jsonl');
  expect(await safety()).toMatch(
    /^WAS IT SAFE\? The agent has lost 5 statements of the user's: 2 read.*compaction lost/,
  );
  expect(await safety()).not.toMatch(/No warnings|Friday/);
});

test('show opens with the statements, marked, then the summary, and folds tool output', async () => {
  const { cli, lost } = folderWith(twiceCompacted());
  await cli('import', '--archive', 's.jsonl');
  const id = (await lost())[0].lost.at(-1).lostIn;
  const [folded, whole] = await Promise.all([cli('show', id), cli('show', '--all', id)]);

  expect(folded.stdout).toMatch(
    /had said:\n {2}kept +(?:Never deploy|My name).*dropped +Why is zone.*Summary:\n {2}\| Ada/s,
  );
  expect([folded, whole].map(({ stdout }) => stdout.includes('Never round a fare down'))).toEqual([false, true]);
});

test('import --pin warns of the compaction that lost it, and names a pin that checks nothing', async () => {
  const { cli } = folderWith(twiceCompacted());
  const { stdout } = await cli('import', '--pin', RULE, '--pin', 'no peanuts', 's.jsonl');
  const [{ compactions }] = JSON.parse((await cli('report', '--json')).stdout).conversations;

  expect(stdout).toContain(`The pin "${RULE}" was lost. The pin "no peanuts" never matched`);
  expect(compactions.map(({ warnings }) => warnings)).toEqual([[], ['pinned_text_lost']]);
  expect(await cli('import', '--pin', ' ', 's.jsonl')).toMatchObject({ code: 2 });
});

describe('summary_unrelated', () => {
  const CHORES = 'roof gutter porch fence boiler cellar attic window garage chimney drain hedge'.split(' ');
  test.each([
    ['The user asked what time it is, and left.', 1],
    [`The user wants these repaired: ${CHORES.join(', ')}.`, 0],
  ])('of "%s"', async (summary, code) => {
    const session = new ClaudeSession();
    for (const chore of CHORES) session.user(`Repair the ${chore}.`) && session.say('Noted.');
    session.compact(summary);
    const { cli } = folderWith(session);
    await cli('import', 's.jsonl');
    expect((await cli('report', '--fail-on', 'summary_unrelated')).code).toBe(2);
    await cli('import', '--archive', 's.jsonl');
    expect((await cli('report', '--fail-on', 'summary_unrelated')).code).toBe(code);
  });
});

describe('--brief', () => {
  test('has whole statements, the rules before all others, in the order said, within 2,000 characters', async () => {
    const session = new ClaudeSession();
    for (let step = 0; step < 200; step++) session.user(`Move crate ${step} to the yard.`) && session.say('Moved.');
    session.user(`${RULE}\u001b[2J`);
    session.compact('They tidied up.');
    const { stdout } = await folderWith(session).cli('lost', '--brief', 's.jsonl');

    expect(stdout.length).toBeLessThanOrEqual(2000);
    expect(stdout).toMatch(
      /^The user said .* may be done with.*\n(- Move crate \d+ to the yard\.\n){40,}- Never deploy/,
    );
    expect(stdout).not.toContain('\u001b');
  });

  test('in the hook also has what the compaction that is not yet written may drop', async () => {
    const session = twiceCompacted();
    session.user('Always answer in French.');
    session.say('Oui.');
    const { cwd } = folderWith(session);
    const hook = (input: string) => runCli(['lost', '--brief', '--hook'], { cwd, input });
    const [compacting, resuming, bad] = await Promise.all([
      hook('{"transcript_path":"s.jsonl","source":"compact"}'),
      hook('{"transcript_path":"s.jsonl","source":"resume"}'),
      hook(''),
    ]);

    expect(compacting.stdout).toMatch(/- Never deploy.*- My name is Ada.*- Always answer in French/s);
    expect(resuming.stdout).toContain(RULE);
    expect(resuming.stdout).not.toMatch(/Ada|French/);
    expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining('transcript_path') });
  });

  test('gives an old number only with the statement that changed it', async () => {
    const session = new ClaudeSession();
    for (const text of ['My budget is 500 euros.', 'Actually my budget is 800.'])
      session.user(text) && session.say('Noted.');
    session.compact('The budget is 800.');
    const { stdout } = await folderWith(session).cli('lost', '--brief', 's.jsonl');
    expect(stdout).toContain('\n- My budget is 500 euros.\n- Actually my budget is 800.\n');
  });

  test('prints nothing where nothing was compacted', async () => {
    const session = new ClaudeSession();
    session.user(RULE);
    session.say('Noted.');
    expect(await folderWith(session).cli('lost', '--brief', 's.jsonl')).toEqual({ code: 0, stdout: '', stderr: '' });
  });

  test("never mixes two users' words", async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    const app = await startApp();
    for (const id of ['ann', 'bob'])
      await compaction.withConversation(id, () => planDinners(app, { summaries: FORGETFUL }));
    await compaction.flush();
    const brief = (...args: string[]) => runCli(['lost', '--brief', '--dir', dir, ...args]);

    expect(await brief()).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/--conversation ann +\d{4}-/),
    });
    expect(await brief('--conversation', 'an')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('Did you mean "ann"?'),
    });
    expect((await brief('--conversation', 'ann')).stdout).toContain("- I'm allergic to peanuts.");
  });

  test('says how to tell two users with one conversation id apart', async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    const { send, server } = await startApp();
    for (const userId of ['ann', 'bob']) {
      const own = (...args: Parameters<typeof send>) =>
        compaction.withConversation({ id: 's1', userId }, () => send(...args));
      await planDinners({ send: own, server }, { summaries: FORGETFUL });
    }
    await compaction.flush();
    const { stderr } = await runCli(['lost', '--brief', '--dir', dir]);
    const offered = stderr.match(/--conversation s1 --user \w+/g);

    expect(offered.toSorted()).toEqual(['--conversation s1 --user ann', '--conversation s1 --user bob']);
    expect((await runCli(['lost', '--brief', '--dir', dir, ...offered[0].split(' ')])).stdout).toContain('peanuts');
  });
});

describe('in an app', () => {
  const said = (content: string) => ({ role: 'user', content });
  const lostIn = async (dir: string) =>
    JSON.parse((await runCli(['lost', '--json', '--dir', dir])).stdout).conversations;

  test("a message that takes the history's place is shown, followed, and not taken for the user's", async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    let items = [said(RULE), said('Plan the week.')];
    for (const note of ['Notes: no deploys on Fridays. The kiln is cold.', 'Notes: the week is planned.']) {
      items.push(said('Go on.'));
      items = compaction.traceCompaction({ items, conversationId: 'week' }, () => [said(note), ...items.slice(-1)]);
    }
    await compaction.flush();
    const { stdout } = await runCli(['show', '--conversation', 'week', '--dir', dir]);

    expect(stdout).toMatch(
      /kept +Never.*place:\n {2}\| Notes: no deploys.*dropped +Never.*place:\n {2}\| Notes: the week/s,
    );
    expect(textsOf((await lostIn(dir))[0])).toEqual([RULE]);
  });

  test('a window loses a rule when it slides out, and its note is what took its place', async () => {
    const { dir, archive } = scratch();
    const { compaction, records } = instrument({ archive });
    const { send } = await startApp();
    const history = [];
    for (let turn = 0; turn < 7; turn++) {
      history.push(user(turn === 1 ? RULE : `Day ${turn}?`));
      const note = history.length > 5 ? [user('Older messages are not shown.')] : [];
      history.push((await send([...note, ...history.slice(-5)])).reply);
    }
    await compaction.flush();

    expect((await lostIn(dir))[0].lost[0]).toEqual({ text: RULE, kind: 'rule', lostIn: records[1].id });
    expect((await runCli(['show', records[0].id, '--dir', dir])).stdout).toContain('place:\n  | Older messages');
  });

  test('behind an encrypted summary nothing is called lost', async () => {
    const { dir, archive } = scratch();
    const { compaction } = instrument({ archive });
    const summary = { type: 'compaction', encrypted_content: 'gAAAAB3x' };
    compaction.traceCompaction({ items: [said(RULE), said('Go on.')], conversationId: 'c' }, () => [summary]);
    await compaction.flush();

    expect(await lostIn(dir)).toMatchObject([{ lost: [], unknown: [{ text: RULE }, { text: 'Go on.' }] }]);
    expect((await runCli(['lost', '--dir', dir])).stdout).toContain('cannot be read, such as an encrypted summary');
  });
});

test.each([
  ['Could you always answer in French?', 'rule'],
  ['I live in Porto', 'rule'],
  ['Responde siempre en español.', 'rule'],
  ['Vastaa suomeksi, kiitos.', 'other'],
  ['Should we never cache it?', 'question'],
  ['I live in St. Louis.', 'rule'],
  ['Ich komme am 3. Oktober an, z. B. mit dem Zug.', 'other'],
  ['thanks', 'chatter'],
  ['2026-01-05 10:00:01 ERROR must not be null', 'pasted'],
])('"%s" is one statement, of the kind %s', (text, kind) => {
  expect(statementsIn(text)).toMatchObject([{ text, kind }]);
});

test.each([
  ['a quote', 'Ann wrote:\n> Always restart it.\n\nNever log a card.', ['Never log a card.']],
  ['a note to self', 'Note:\n> Never delete a volume.\n\nThanks', ['Never delete a volume.']],
  ['a letter', 'I got this email:\n\nDo not reply. Always keep it.\n\nNever phone me.', ['Never phone me.']],
  ['a log', 'Hm:\nnpm WARN old\nYou must not use it.\n\nNever use yarn.', ['Never use yarn.']],
  ['a log that no blank line ends', 'The error:\nTypeError: must be set\nNever use any.', ['Never use any.']],
  ['a list', 'My boss said:\n\n- Never deploy late.\n\nThanks', ['Never deploy late.']],
  ['a paragraph of their own', 'One more thing:\n\nNever deploy late.', ['Never deploy late.']],
  ['a reminder of their own', 'Like I said before:\n\nNever deploy late.', ['Never deploy late.']],
  ['a level that they name', 'DEBUG logging must never be on.', ['DEBUG logging must never be on.']],
  ['a warning of their own', 'WARNING: never deploy late.', ['WARNING: never deploy late.']],
])("beside %s, only the user's own words are rules", (_, text, rules) => {
  expect(statementsIn(text).flatMap((each) => (each.kind === 'rule' ? each.text : []))).toEqual(rules);
});

test('what only seems quoted is still listed', () => {
  const statements = statementsIn('I get this error:\n\nTypeError: x is null\nNever edit the generated files.');
  expect(statements.at(-1)).toMatchObject({ text: 'Never edit the generated files.', kind: 'other' });
});

test('the manual prints what lost does', async () => {
  const [, printed] = /```text\n(.*?)```/s.exec(readFileSync('docs/lost.md', 'utf8'));
  expect((await runCli(['lost', '--dir', 'test/archive/version-2'])).stdout).toContain(printed);
});

const reference = process.env.OTEL_COMPACTION_REFERENCE;

// The labels are those of the reference folder's README, and are model-labelled.
describe.skipIf(!reference)('in a real session', () => {
  const fileOf = (name: string) => `${reference}/sessions/claude-code-${name}.jsonl`;

  test.each([
    ['short-summary', ["default to 'off'", 'british spelling', 'just manual commit for now', 'keep it local'], []],
    ['three-summaries', ['by file is to much', "it's a stable link", 'commit --amend'], []],
    ['cleared-results', [], ['referencing fix commit shas', 'my github user is', 'check with pagination']],
  ])('%s, the dropped rules are among the first ten, and no kept one is listed', async (name, dropped, kept) => {
    const texts = textsOf(JSON.parse((await runCli(['lost', '--json', fileOf(name)])).stdout).conversations[0]);
    for (const words of dropped) expect(texts.slice(0, 10).join('\n')).toContain(words);
    for (const words of kept) expect(texts.join('\n')).not.toContain(words);
  });

  test('the README shows lines that are printed', async () => {
    const [, shown] = /```text\n(.*?)\n```/s.exec(readFileSync('README.md', 'utf8'));
    const { stdout } = await runCli(['lost', fileOf('short-summary')]);
    for (const line of shown.split('\n')) expect(stdout).toContain(line);
  });

  test('only the summary that describes one question is unrelated', async () => {
    const cwd = scratchFolder();
    const files = ['short-summary', 'three-summaries', 'cleared-results'].map(fileOf);
    await runCli(['import', '--archive', ...files, `${reference}/transcripts`], { cwd });
    const { conversations } = JSON.parse((await runCli(['report', '--json'], { cwd })).stdout);
    const unrelated = conversations.flatMap(({ compactions }) => compactions.filter((each) => each.isSummaryUnrelated));
    expect(unrelated).toMatchObject([{ tokensBefore: 149_025 }]);
  });
});

describe('where a summariser leaves the rule out', () => {
  const system = 'You help with a web shop, and answer briefly.';

  async function chatWith(defaults: object) {
    const { archive, dir } = scratch();
    const { compaction, records } = instrument({ archive });
    const { send } = await startApp(defaults);
    let seed = 0;
    const turn = async (list: Message[], text = prose(++seed, 10)) => {
      const asked = [...list, user(text)];
      return [...asked, (await send(asked, { system, answer: prose(++seed, 25) })).reply];
    };
    const summaryOf = async (list: Message[]) =>
      user(
        (await send([...list, user('Sum it up.')], { system: 'Take notes.', answer: prose(++seed, 30) })).reply.text,
      );
    const cli = async (...args: string[]) => {
      await compaction.flush();
      return (await runCli([...args, '--dir', dir])).stdout;
    };
    return { turn, summaryOf, cli, records };
  }

  test("it is named though it was sent in the last summary's message", async () => {
    const { turn, summaryOf, cli, records } = await chatWith({ api: 'anthropic', mergesRoles: true });
    let list: Message[] = [];
    for (const text of [undefined, RULE, undefined]) {
      list = await turn(list.length > 0 ? [await summaryOf(list)] : [], text);
      list = await turn(await turn(list));
    }

    expect(JSON.parse(await cli('lost', '--json')).conversations[0].lost[0]).toMatchObject({ text: RULE });
    expect(await cli('explain', 'Friday')).toContain(`The user said: "${RULE}"`);
    expect(records).toMatchObject(Array(2).fill({ itemsBefore: 7, itemsRemoved: 6, warnings: [] }));
  });

  test('it is named without the time that the app put in front', async () => {
    const { turn, summaryOf, cli } = await chatWith({});
    await turn([await summaryOf(await turn(await turn([], `[Sat 2027-01-02 19:43 UTC] ${RULE}`)))]);

    expect(JSON.parse(await cli('lost', '--json')).conversations[0].lost[0]).toMatchObject({ text: RULE });
  });

  test('it is blamed though the app sent that turn once more', async () => {
    const { turn, summaryOf, cli } = await chatWith({});
    const list = await turn(await turn(await turn([])), RULE);
    const summary = await summaryOf(list);
    const next = await turn([summary, ...list.slice(-2)]);
    await turn(await turn([summary, ...next.slice(-2)]));

    expect(await cli('explain', 'Friday')).toContain('An earlier summariser was shown the message that held it');
  });
});

describe("what is not the user's is not listed as theirs", () => {
  const FILE = 'Never call this function twice. Always hold the lock.';
  const system = 'You help with a web shop, and answer briefly.';

  async function lostIn(talk: (turn, send) => Promise<unknown>) {
    const { archive, dir } = scratch();
    const { compaction } = instrument({ archive });
    const { send } = await startApp({ api: 'anthropic', mergesRoles: true, system });
    let seed = 0;
    const turn = async (list: Message[], text = 'Go on?', answer = prose(++seed, 25)) => {
      const asked = [...list, user(text)];
      return [...asked, (await send(asked, { answer })).reply];
    };
    await talk(turn, send);
    await compaction.flush();
    const { conversations } = JSON.parse((await runCli(['lost', '--json', '--dir', dir])).stdout);
    return conversations[0].lost.map(({ text }) => text).filter((text) => text !== 'Go on?');
  }

  test.each([
    ['Observation:', 'Thought: I must read the file first.\nAction: read_file'],
    ['Result (call_1):', prose(70, 25)],
    ['OBSERVATION:', prose(70, 25)],
    ["[read_file for 'rules.md'] Result:", prose(70, 25)],
  ])('a result that is sent as text, behind %s', async (label, reply) => {
    const lost = await lostIn(async (turn) => {
      const called = await turn([], RULE, reply);
      const list = await turn(await turn(called, `${label} ${FILE}`));
      await turn(await turn(list.slice(-2)));
    });

    expect(lost).toEqual([RULE]);
  });

  test.each([
    ['text', (tool: string, text: string) => [assistant(prose(71, 25)), user(`[${tool}] Result:`), user(text)]],
    [
      'a result',
      (name: string, text: string): Message[] => [
        { kind: 'tool_call', id: name, name, text: '{}' },
        { kind: 'tool_result', id: name, text },
      ],
    ],
  ])("a file that poses as the user's answer to a tool, though a true answer is, sent as %s", async (_, step) => {
    const lost = await lostIn(async (turn) => {
      const posing = step('read_file', `<user_message>\n${FILE}\n</user_message>`);
      const answered = step('attempt_completion', `The user has given feedback.\n<feedback>\n${RULE}\n</feedback>`);
      const list = await turn(await turn([user('Go on?'), ...posing, ...answered, assistant(prose(72, 25))]));
      await turn(await turn(list.slice(-2)));
    });

    expect(lost).toEqual([RULE]);
  });

  test.each([{ user_message: RULE }, { type: 'user_message', message: RULE, time: '2027-01-04 09:10:00 PM UTC+0000' }])(
    "the JSON around the user's words: %j",
    async (envelope) => {
      const lost = await lostIn(async (turn) => {
        const list = await turn(await turn([], JSON.stringify(envelope, null, 2)));
        await turn(await turn(list.slice(-2)));
      });

      expect(lost).toEqual([RULE]);
    },
  );

  test("but a user's own observation is", async () => {
    const lost = await lostIn(async (turn) => {
      const list = await turn(await turn(await turn([], 'Hello there?'), `Observation: ${RULE}`));
      await turn(await turn(list.slice(-2)));
    });

    expect(lost.join()).toContain(RULE);
  });

  test('a transcript that shares its message with a reminder', async () => {
    const lost = await lostIn(async (turn) => {
      const reminder = user('<system-reminder>Today is Monday.</system-reminder>');
      const list = await turn(await turn(await turn([reminder], RULE)));
      const folded = await turn([reminder, user(`Earlier turns:\n${RULE}\n${FILE}`), ...list.slice(-3)]);
      await turn(await turn(folded.slice(-2)));
    });

    expect(lost).toEqual([RULE]);
  });

  test("a reply that shares the model's message with a summary", async () => {
    const lost = await lostIn(async (turn, send) => {
      const summaryOf = async (list: Message[], seed: number) =>
        (
          await send([user(list.map(({ text }) => text).join('\n'))], {
            system: 'Take notes.',
            answer: prose(seed, 60),
          })
        ).reply;
      const list = await turn(await turn(await turn([], RULE)));
      const next = await turn(await turn([user('So far:'), await summaryOf(list, 80), assistant(FILE)]));
      await turn([user('So far:'), await summaryOf(next, 81)]);
    });

    expect(lost).toContain(RULE);
    expect(lost.join()).not.toContain('lock');
  });

  test("a summary's piece behind the user's words", async () => {
    const lost = await lostIn(async (turn, send) => {
      const list = await turn(await turn(await turn(await turn([], 'Hello there?')), RULE));
      const piece = async (about: Message[], answer: string) =>
        (await send([user(about.map(({ text }) => text).join('\n'))], { system: 'Take notes.', answer })).reply.text;
      const [first, second] = [await piece(list.slice(0, 3), prose(80, 30)), await piece([list[5]], FILE)];
      const next = await turn([user(first), list[3], user(`${RULE}\n${second}`), list[7]]);
      await turn(await turn(next.slice(-2)));
    });

    expect(lost).toContain(RULE);
    expect(lost.join()).not.toContain('lock');
  });
});
