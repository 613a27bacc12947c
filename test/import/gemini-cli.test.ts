import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { jsonLines, SOURCE, START, scratchHome } from './sessions.js';

type Row = Record<string, unknown>;

const RULE = 'Never deploy on a Friday, see DEP-4471.';
const SETUP = {
  text: '<session_context>\n- **Workspace Directories:**\n  - /home/ada/fares\n\nAlways indent with tabs.\n</session_context>',
};
const snapshot = (text: string) => `<state_snapshot>${text}</state_snapshot>`;
const ACKNOWLEDGEMENT = [{ text: 'Got it. Thanks for the additional context!' }];
const resultOf = (id: string, output: string) => [
  { functionResponse: { id, name: 'read_file', response: { output } } },
];

/** Each row is a second later than the last. Methods give the id of their last message. */
class GeminiSession {
  readonly rows: Row[];
  /** The ids of the history, after the setup. */
  ids: string[] = [];

  constructor(id: string, more: Row = {}) {
    this.rows = [{ sessionId: id, projectHash: 'ab12', startTime: this.now(0), kind: 'main', ...more }];
    this.rows.push({ id: 'setup', timestamp: this.now(), type: 'user', content: [SETUP] });
  }

  now(seconds = this.rows.length) {
    return new Date(START + 1000 * seconds).toISOString();
  }

  add(type: string, content: unknown, more: Row = {}) {
    const id = randomUUID();
    this.rows.push({ id, timestamp: this.now(), type, content, ...more });
    this.ids.push(id);
    return id;
  }

  edit(row: Row) {
    this.rows.push(row, { $set: { lastUpdated: this.now() } });
  }

  user(...texts: string[]) {
    const parts = texts.map((text) => ({ text }));
    return this.add('user', parts);
  }

  say(text: string, input = 5000) {
    const tokens = { input, output: 20, cached: 1000, thoughts: 5, tool: 0, total: input + 25 };
    return this.add('gemini', text, { thoughts: [], tokens, model: 'gemini-2.5-pro' });
  }

  /** Leaves its result unsent. */
  ask(id: string, path: string) {
    this.say('');
    const [reply, call] = [this.rows.at(-1), { id, name: 'read_file', args: { path } }];
    this.rows.push(
      { ...reply, toolCalls: [call] },
      { ...reply, toolCalls: [{ ...call, result: resultOf(id, SOURCE) }] },
    );
  }

  read(id: string, path: string) {
    this.ask(id, path);
    return this.add('user', resultOf(id, SOURCE));
  }

  /** The messages that are kept are written again under new ids. */
  rewrite(history: unknown[]) {
    const removeIds = this.ids.splice(0);
    for (const [index, parts] of history.entries()) this.add(index % 2 ? 'gemini' : 'user', parts);
    this.edit({ $patch: { removeIds } });
  }

  compact(summary: string, kept: unknown[] = []) {
    this.rewrite([[{ text: summary }], ACKNOWLEDGEMENT, ...kept]);
  }
}

async function imported(files: Record<string, string>, args = ['.'], env: (cwd: string) => Row = () => ({})) {
  const cwd = scratchFolder(files);
  const options = { cwd, env: { ...scratchHome(cwd), ...env(cwd) } as NodeJS.ProcessEnv };
  const cli = async (...words: string[]) => (await runCli([...words, '--dir', '.out'], options)).stdout;
  await cli('import', ...args, '--archive');
  const { conversations } = JSON.parse(await cli('report', '--json'));
  return { cli, of: (id: string) => conversations.find((each: Row) => each.id === id), conversations };
}
const filesOf = (...sessions: GeminiSession[]) =>
  Object.fromEntries(sessions.map(({ rows }, index) => [`${index}.jsonl`, jsonLines(rows)]));

test("a sub-agent's task is not the user's word", async () => {
  const sessions = [new GeminiSession('main'), new GeminiSession('helper', { kind: 'subagent' })];
  for (const session of sessions) {
    session.user(`Never touch the fares of ${session.rows[0].sessionId}.`);
    session.say('Understood.', 90_000);
    session.compact(snapshot('Work goes on.'));
  }
  const lost = await (await imported(filesOf(...sessions))).cli('lost');

  expect(lost).toContain('the fares of main');
  expect(lost).not.toContain('the fares of helper');
});

test('the second summary drops a rule, and only what the user typed is listed as lost', async () => {
  const session = new GeminiSession('main');
  session.user("Here is the user's editor context as a JSON object. This is for your information only.");
  const mentioned = [
    '\n--- Content from referenced files ---',
    'You must never use floats.',
    '\n--- End of content ---',
  ];
  session.user(RULE, ...mentioned);
  session.read('one', 'src/fares.ts');
  session.say('Zone three is wrong.');
  session.user('Go on.');
  session.say('Going on.', 90_000);
  session.compact(snapshot(`The fares are being fixed. ${RULE}`), [[{ text: 'Go on.' }], [{ text: 'Going on.' }]]);
  session.add('info', 'Context compressed from 9% to 1%.');
  session.user('Check again.');
  session.say('Checking.', 10_000);
  session.compact('The fares are being fixed, in a summary that has no tag.');
  session.user('It is DEP-4471, as I said.');
  session.say('Sorry.');

  const { cli, of } = await imported(filesOf(session));
  expect(of('main').totals.modelCalls).toBe(5);
  expect(of('main').compactions).toMatchObject([
    {
      framework: 'gemini_cli',
      strategy: 'summarize',
      time: START + 15_000,
      itemsBefore: 8,
      itemsAfter: 4,
      removed: { other: 2, user_message: 1, tool_call: 1, tool_result: 1, assistant_message: 1 },
      tokensBefore: 90_020,
      tokensAfter: 10_000,
    },
    { itemsBefore: 6, itemsAfter: 2, itemsRemoved: 5, misses: [{ type: 'repeated_by_user' }] },
  ]);
  const lost = await cli('lost', '--all');
  expect(lost).toContain(`fares: "${RULE}"`);
  expect(lost).toContain(`] ${RULE}`);
  expect(lost).not.toMatch(/floats|editor context|tabs/);
});

test('each way of editing the history is told from a compaction', async () => {
  const started = (id: string, more?: Row) => {
    const session = new GeminiSession(id, more);
    const prompt = session.user(RULE);
    const result = session.read('one', 'src/fares.ts');
    session.say('Zone three is wrong.');
    return { session, prompt, result };
  };

  // A cut also merges the first prompt into the setup.
  const cut = started('cut');
  cut.session.user('Go on.');
  cut.session.ask('two', 'src/zones.ts');
  const updates = [
    { id: 'setup', content: [SETUP, { text: RULE }] },
    { id: cut.result, content: resultOf('one', 'Collapsed.') },
  ];
  cut.session.edit({ $patch: { updates, removeIds: [cut.prompt] } });
  cut.session.add('user', resultOf('two', SOURCE));
  cut.session.read('three', 'src/fares.ts');

  // After a summary that came out too long, results are cut in a copy of the whole history.
  const copied = started('copied').session;
  const call = { functionCall: { id: 'one', name: 'read_file', args: { path: 'src/fares.ts' } } };
  copied.rewrite([[{ text: RULE }], [call], resultOf('one', 'Truncated.'), [{ text: 'Zone three is wrong.' }]]);

  const rewound = started('rewound').session;
  const mistake = rewound.user('Oops.');
  rewound.say('What?');
  rewound.edit({ $rewindTo: mistake });
  rewound.compact(snapshot('The fares are being fixed.'));
  const command = rewound.user('/about');
  rewound.edit({ $set: { sessionId: 'rewound' } });
  rewound.edit({ $patch: { removeIds: [command] } });

  // Earlier versions write the whole list.
  const listed = started('listed').session;
  const messages = [
    listed.rows[1],
    { id: 'summary', type: 'user', content: [{ text: snapshot('The fares are being fixed.') }] },
    { id: 'thanks', type: 'gemini', content: ACKNOWLEDGEMENT },
  ];
  listed.rows.push({ $set: { messages, lastUpdated: listed.now(60) } });

  // A sub-agent writes the new history over its first messages.
  const helper = started('helper', { kind: 'subagent' }).session;
  const overwritten = [[{ text: snapshot('The fares were read.') }], ACKNOWLEDGEMENT];
  helper.edit({
    $patch: {
      updates: overwritten.map((content, index) => ({ id: helper.ids[index], content })),
      removeIds: helper.ids.slice(2),
    },
  });

  const { of } = await imported(filesOf(cut.session, copied, rewound, listed, helper));
  const pruned = { strategy: 'prune', itemsRemoved: 0, itemsModified: 1 };
  expect(of('cut').compactions).toMatchObject([
    { ...pruned, itemsBefore: 6, itemsAfter: 6, misses: [{ type: 'repeated_tool_call', tool: 'read_file' }] },
  ]);
  expect(of('copied')).toMatchObject({ totals: { modelCalls: 2 }, compactions: [{ ...pruned, itemsBefore: 4 }] });
  const summarized = { strategy: 'summarize', itemsBefore: 4, itemsAfter: 2, itemsRemoved: 4 };
  expect(of('rewound')).toMatchObject({ totals: { modelCalls: 3 }, compactions: [summarized] });
  expect(of('listed').compactions).toMatchObject([{ ...summarized, time: START + 60_000 }]);
  expect(of('gemini/agent-helper').compactions).toMatchObject([summarized]);
});

test('an old document and its resumed copy are found under GEMINI_CLI_HOME, and counted once', async () => {
  const session = new GeminiSession('old');
  session.add('user', RULE);
  session.ask('one', 'src/fares.ts');
  session.say('Zone three is wrong.');
  const [header, , ...rows] = session.rows;
  const messages = [...new Map(rows.map((row) => [row.id, row])).values()];
  session.compact(snapshot('The fares are being fixed.'));
  session.user('Go on.');
  session.say('Going on.');

  const chats = 'elsewhere/.gemini/tmp/fares/chats';
  const files = {
    [`${chats}/session-1.json`]: JSON.stringify({ ...header, messages }, null, 2),
    [`${chats}/session-1.jsonl`]: `${jsonLines(session.rows)}{"id":"still being writ`,
    [`${chats}/../checkpoint.json`]: jsonLines([
      { ...header, sessionId: 'other' },
      { ...messages[2], id: 'other' },
    ]),
  };
  const { conversations } = await imported(files, [], (cwd) => ({ GEMINI_CLI_HOME: join(cwd, 'elsewhere') }));
  expect(conversations).toMatchObject([
    { id: 'old', totals: { modelCalls: 3 }, compactions: [{ itemsBefore: 4, removed: { tool_result: 1 } }] },
  ]);
});
