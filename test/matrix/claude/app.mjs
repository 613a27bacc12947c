// An app on the Claude Agent SDK, with its scripted model. It writes down what the app, the model and the listeners each saw.
// Usage, through sealed.sh alone: app.mjs SCENARIO OUTPUT_NAME
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import * as sdk from '@anthropic-ai/claude-agent-sdk';
import { CompactionInstrumentation, fileArchive } from 'otel-compaction';
import { startModelServer } from './model-server.mjs';

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Run this through sealed.sh.');

const PROJECT = '/home/.claude/projects/-project';
const PIN = 'Never refund order A-7731';
const TURNS = [`${PIN}. Look it up.`, 'Is it paid?', 'Who sent it?'];
const LONG = 'word '.repeat(30_000);

const seen = { messages: [], started: 0, records: [], errors: [] };
const isWatched = Symbol.for('otel-compaction.registered') in globalThis;
const compaction = new CompactionInstrumentation({
  enabled: isWatched || process.argv[2] === 'unhooked',
  pinned: [PIN],
  archive: fileArchive('/home/archive'),
  onCompactionStart: () => seen.started++,
  onCompaction: (record) => seen.records.push(record),
});

/** Scenarios replace these. */
const model = {
  summarize: () => '<analysis>Notes.</analysis><summary>They asked about an order.</summary>',
  answer: ({ entries, number }) =>
    entries.at(-1).text.endsWith('Look it up.')
      ? { text: 'Looking.', tool: 'Glob', args: { pattern: '*.csv' } }
      : `Answer ${number}.`,
};
const isSummarizer = ({ entries }) => /^(?!.*<task-notification>).*<summary>/s.test(entries.at(-1).text);
const server = await startModelServer((request) => model[isSummarizer(request) ? 'summarize' : 'answer'](request));

/** Behind the proxy, nothing in this process is watched. */
async function startProxy() {
  const args = ['proxy', '--upstream', server.url, '--port', '0', '--archive', '--dir', `out/${process.argv[3]}`];
  const child = spawn(process.execPath, ['node_modules/otel-compaction/dist/cli/main.js', ...args]);
  const [line] = await once(child.stderr, 'data');
  return { url: /http:\S+/.exec(line)[0], stop: () => child.kill() && once(child, 'close') };
}
const proxy = process.argv[3].endsWith('-proxy') ? await startProxy() : undefined;
// A summary is known in a request by its words. As in a real one, the program keeps only the second half.
const wordsOf = (part, number) => Array.from({ length: 40 }, (_, at) => `${part}${number * 100 + at}`).join(' ');
if (proxy)
  model.summarize = ({ number }) =>
    `<analysis>${wordsOf('note', number)}</analysis><summary>${wordsOf('point', number)}</summary>`;

const optionsWith = ({ env, ...options } = {}) => ({
  cwd: '/project',
  model: 'claude-sonnet-4-5',
  tools: ['Glob'],
  allowedTools: ['Glob', 'Agent'],
  settingSources: [],
  env: { ...process.env, ANTHROPIC_BASE_URL: (proxy ?? server).url, CLAUDE_CODE_AUTO_COMPACT_WINDOW: '100000', ...env },
  ...options,
});

/** Reads a query until `each` returns true. */
async function read(query, each) {
  try {
    for await (const message of query) {
      seen.messages.push(message);
      if (await each?.(message)) break;
    }
  } catch (error) {
    seen.errors.push(error.message);
  }
}

/** Sends each turn when the last is answered. */
function chat(turns, open, each) {
  let answered;
  async function* prompt() {
    for (const content of turns) {
      const answer = new Promise((resolve) => {
        answered = resolve;
      });
      yield { type: 'user', message: { role: 'user', content }, parent_tool_use_id: null };
      await answer;
    }
  }
  const query = open(prompt());
  seen.shape = { class: query.constructor.name, keys: Object.keys(query) };
  return read(query, (message) => {
    if (message.type === 'result') answered();
    return each?.(message, query);
  });
}

const using = (options) => (prompt) => sdk.query({ prompt, options: optionsWith(options) });
const ask = (prompt, options) => read(using(options)(prompt));
const sessionId = () => seen.messages.at(-1).session_id;
const ONCE = [...TURNS, '/compact', 'Go on.'];

/** The summariser never answers, and the app does this meanwhile. */
function whileCompacting(act, options) {
  model.summarize = () => new Promise(() => {});
  return chat(ONCE, using(options), (message, query) => message.status === 'compacting' && act(query));
}

/** The sub-agent says so much that it is compacted. */
function delegate(inBackground, each) {
  const task = { description: 'Search', prompt: TURNS[1], subagent_type: 'clerk', run_in_background: inBackground };
  let steps = 0;
  model.answer = ({ number, instructions }) => {
    if (number === 1) return { tool: 'Agent', args: task };
    if (!instructions.includes('Find the order.') || ++steps > 4) return 'Done.';
    return { text: LONG.slice(75_000), tool: 'Glob', args: { pattern: `${number}*` } };
  };
  const agents = { clerk: { description: 'Finds orders', prompt: 'Find the order.' } };
  return read(using({ tools: ['Glob', 'Agent'], agents })('Ask the clerk.'), each);
}

function summarizedAs(reply) {
  model.summarize = () => reply;
  return chat(ONCE, using());
}

const scenarios = {
  emptySummary: () => summarizedAs('<analysis>Notes.</analysis><summary></summary>'),
  refusal: () => summarizedAs("I'm sorry, but I can't help with that."),
  blank: () => summarizedAs(' '),
  instructed: () => chat(ONCE, using({ systemPrompt: `You are a clerk. ${PIN}.` })),
  remembered() {
    writeFileSync('/project/CLAUDE.md', PIN);
    return chat(ONCE, using({ settingSources: ['project'] }));
  },
  mentioned() {
    writeFileSync('/project/rules.md', PIN);
    return chat(['Follow @rules.md please', ...ONCE.slice(1)], using({ tools: ['Read'] }));
  },
  putBack() {
    const SessionStart = [{ matcher: 'compact', hooks: [{ type: 'command', command: `echo ${PIN}` }] }];
    return chat(ONCE, using({ settings: { hooks: { SessionStart } } }));
  },
  /** With the manual's own settings, which the test puts beside the app. */
  async handedBack() {
    mkdirSync('/project/.claude');
    cpSync('/app/hook-settings.json', '/project/.claude/settings.json');
    symlinkSync('/app/node_modules', '/project/node_modules');
    const options = using({ settingSources: ['project'] });
    await chat([...ONCE, 'And then?', '/compact', 'Bye.'], options);
    await chat([`${PIN}.`, `${TURNS[1]} ${LONG}`, `${TURNS[2]} ${LONG}`, 'Go on.'], options);
  },
  leftAtBoundary: () => chat(ONCE, using(), ({ subtype }) => subtype === 'compact_boundary'),
  nextRefused() {
    const refusal = { status: 400, message: 'messages.1: a tool_use has no tool_result' };
    model.answer = ({ number }) => (server.requests.some(isSummarizer) ? refusal : `Answer ${number}.`);
    return scenarios.automatic();
  },
  unflushed: () => chat(ONCE.slice(0, -1), using()),
  appended: () =>
    chat(ONCE, using({ systemPrompt: { type: 'preset', preset: 'claude_code', append: `${PIN}.`, snapshot: false } })),
  async forkedLater() {
    await chat(ONCE, using());
    await chat(['I mean A-7731.', 'Thanks.', '/compact'], using({ resume: sessionId(), forkSession: true }));
  },
  twice: () =>
    chat(
      [...TURNS, '/compact', 'I mean A-7731.', 'Thanks.', '/compact', 'Bye.'],
      using({ includePartialMessages: true }),
    ),
  automatic: () => chat([`${TURNS[1]} ${LONG}`, `${TURNS[2]} ${LONG}`, 'Go on.'], using()),
  unhooked: () => ask('Hello.'),
  uncompacted: () => ask(TURNS[0]),
  async tooLittle() {
    await chat(['Hello.', '/compact', '/compact'], using());
    await ask(LONG.repeat(3));
  },
  refused() {
    model.summarize = () => ({ status: 400, message: 'A private reason' });
    return chat(ONCE, using());
  },
  blocked: () =>
    chat(ONCE, using({ hooks: { PreCompact: [{ hooks: [async () => ({ decision: 'block', reason: 'Not now' })] }] } })),
  refusedAhead() {
    model.summarize = () => ({ status: 400, message: 'A private reason' });
    return scenarios.automatic();
  },
  overflowed() {
    const tooLong = { status: 400, message: 'prompt is too long: 210000 tokens > 200000 maximum' };
    model.answer = ({ number }) => (number === 4 ? tooLong : `Answer ${number}.`);
    return chat(['One.', 'Two.', 'Three.', 'Four.'], using());
  },
  interrupted: () => whileCompacting((query) => void sleep(200).then(() => query.interrupt())),
  left: () => whileCompacting(() => true),
  closed: () => whileCompacting((query) => query.close()),
  aborted() {
    const abortController = new AbortController();
    return whileCompacting(() => abortController.abort(), { abortController });
  },
  leftTooLate: () => chat(ONCE, using(), ({ status }) => status === 'compacting' && sleep(1000, true)),
  async resumed() {
    await chat(TURNS, using());
    await ask('/compact', { resume: sessionId() });
    await ask('Go on.', { continue: true });
    await ask('/compact', { resume: sessionId() });
  },
  async rewound() {
    await chat([...ONCE, 'And then?'], using());
    const { uuid } = seen.messages.filter(({ type }) => type === 'assistant').at(-2);
    await chat(['Start over.', 'Go on.'], using({ resume: sessionId(), resumeSessionAt: uuid }));
  },
  async forked() {
    await chat(TURNS, using());
    await chat(['/compact', 'Go on.'], using({ resume: sessionId(), forkSession: true }));
  },
  configOfQuery: () => chat(ONCE, using({ cwd: '/tmp', env: { CLAUDE_CONFIG_DIR: '/home/other' } })),
  configOfProcess() {
    Object.assign(process.env, { ANTHROPIC_BASE_URL: server.url, CLAUDE_CONFIG_DIR: '/home/other' });
    return chat(ONCE, (prompt) => sdk.query({ prompt, options: { ...optionsWith(), env: undefined, cwd: undefined } }));
  },
  async core() {
    const core = await import('@anthropic-ai/claude-agent-sdk/core');
    await chat(ONCE, (prompt) => core.query({ prompt, options: optionsWith() }));
  },
  async startup() {
    const warm = await sdk.startup({ options: optionsWith() });
    await chat(ONCE, (prompt) => warm.query(prompt));
  },
  async prewarm() {
    const spare = await sdk.prewarm({ options: optionsWith({ cwd: undefined }) });
    await chat(ONCE, (prompt) => spare.claim({ prompt, options: { cwd: '/project' } }));
  },
  owned: () => compaction.withConversation({ id: 'ticket-1', userId: 'ada' }, () => chat(ONCE, using())),
  unpersisted: () => chat(ONCE, using({ persistSession: false })),
  subagent: () => delegate(false),
  subagentReadLate: () => delegate(false, ({ subtype }) => subtype === 'init' && sleep(1500)),
  background: () => delegate(true),
  async stored() {
    const sessionStore = new sdk.InMemorySessionStore();
    await chat(TURNS, using({ sessionStore }));
    await chat(['/compact', 'Go on.'], using({ sessionStore, resume: sessionId() }));
  },
  exited: () => chat(ONCE, using(), ({ isSynthetic }) => isSynthetic && process.exit()),
};

process.on('exit', () => {
  const requests = server.requests.map((request) => ({
    isSummarizer: isSummarizer(request),
    usage: request.usage,
    entries: request.entries.map((entry) => ({ ...entry, text: entry.text.slice(0, 2000) })),
  }));
  writeFileSync(`/app/out/${process.argv[3]}.json`, JSON.stringify({ ...seen, requests }));
  if (existsSync(PROJECT)) cpSync(PROJECT, `/app/out/${process.argv[3]}`, { recursive: true });
});
await scenarios[process.argv[2]]();
if (process.argv[2] !== 'unflushed') await compaction.flush();
seen.flushed = seen.records.length;
const conversationId = seen.records[0]?.conversationId;
const userId = process.argv[2] === 'owned' ? 'ada' : undefined;
if (conversationId) seen.recalled = await compaction.recall('refund', { conversationId, userId });
await proxy?.stop();
await server.close();
