import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COPILOT_CLI } from '../../src/formats/transcript/copilot-cli.js';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { jsonLines, SOURCE, START, scratchHome } from './sessions.js';

type Row = Record<string, unknown>;

const RULE = 'Never deploy on a Friday.';

/** Each event is a second later than the last. */
class Events {
  readonly rows: Row[] = [];
  agentId: string | undefined;

  constructor(sessionId = 'one') {
    const context = { cwd: '/home/ada/fares' };
    this.add('session.start', { sessionId, producer: 'copilot-agent', copilotVersion: '1.0.102', context });
  }

  get text() {
    return jsonLines(this.rows);
  }

  add(type: string, data: Row = {}) {
    const timestamp = new Date(START + 1000 * this.rows.length).toISOString();
    this.rows.push({ type, data, agentId: this.agentId, id: randomUUID(), timestamp });
  }

  user(content: string) {
    this.add('user.message', { content, transformedContent: `${content}\n\nAlways plan before you edit.` });
  }

  say(content: string, inputTokens = 5000, more: Row = {}) {
    const apiCallId = randomUUID();
    this.add('session.usage_record', { usage: { apiCallId, inputTokens, outputTokens: 20, cacheReadTokens: 200 } });
    this.add('assistant.message', { content, model: 'gpt-5', apiCallId, ...more });
  }

  read(path: string, inputTokens?: number, meanwhile = () => {}) {
    const toolCallId = randomUUID();
    this.say('', inputTokens, { toolRequests: [{ toolCallId, name: 'view', arguments: { path } }] });
    meanwhile();
    this.add('tool.execution_complete', { toolCallId, success: true, result: { content: `// ${path}\n${SOURCE}` } });
  }

  start() {
    this.add('session.compaction_start');
  }

  complete(summaryContent: string, more: Row = {}) {
    const sizes = { preCompactionTokens: 40_000, compactionTokensUsed: { inputTokens: 41_000, outputTokens: 100 } };
    this.add('session.compaction_complete', { success: true, trigger: 'threshold', summaryContent, ...sizes, ...more });
  }
}

function read({ text }: { text: string }) {
  const reader = COPILOT_CLI.open();
  const rows = text.trim().split('\n');
  const steps = [...rows.flatMap((row) => reader.add(JSON.parse(row))), ...reader.end()];
  const calls = steps.filter((each) => each.type === 'call');
  return { calls, compactions: steps.filter((each) => each.type === 'compaction') };
}

const rolesOf = (context: ReturnType<typeof read>['calls'][0]['context']) =>
  context?.items.map(({ role }) => role).join(' ');

test('sessions are found in both layouts, and what came during a compaction is kept', async () => {
  const session = new Events();
  session.user(RULE);
  session.read('src/fares.ts');
  session.start();
  session.read('src/zones.ts', 39_000);
  session.complete('The fares are wrong.');
  session.read('src/fares.ts', 9000);
  const fork = new Events('two');
  fork.rows.push(...session.rows.slice(1));
  fork.say('Fixed.');
  const cwd = scratchFolder({
    'copilot/session-state/one/events.jsonl': session.text,
    'copilot/session-state/one/files/data.jsonl': '{}\n',
    'copilot/session-state/two.jsonl': `${fork.text}{"type":"assistant.mess`,
  });
  const env = { ...scratchHome(cwd), COPILOT_HOME: join(cwd, 'copilot') };
  const stdout = expect.stringContaining('4 model calls and 1 compaction from 2 transcripts');
  expect(await runCli(['import'], { cwd, env })).toMatchObject({ stdout, code: 0 });
  const { conversations } = JSON.parse((await runCli(['report', '--json'], { cwd })).stdout);
  expect(conversations[0].compactions).toMatchObject([
    {
      trigger: 'token_threshold',
      itemsBefore: 5,
      itemsAfter: 3,
      removed: { user_message: 1, tool_call: 1, tool_result: 1 },
      tokensBefore: 40_000,
      tokensAfter: 9000,
      misses: [{ type: 'repeated_tool_call', tool: 'view' }],
    },
  ]);
});

test("of more than twenty prompts, those in the middle are lost, and none of the agent's notes is listed", async () => {
  const session = new Events();
  session.add('system.message', { role: 'system', content: 'You are the GitHub Copilot CLI. Indent with tabs only.' });
  for (const prompt of ['Keep the public API stable.', 'Go on.', 'Go on.', RULE, 'Indent with tabs only.'])
    session.user(prompt);
  session.add('user.message', { content: 'Always search for deferred tools first.', source: 'system' });
  session.add('system.notification', { content: 'Never poll an idle agent.' });
  session.say('Noted.');
  session.complete('The fares are wrong.');
  for (let turn = 0; turn < 16; turn++) session.user('Go on.');
  session.say('Done.');
  session.complete('The fares are fixed.');
  const { stdout } = await runCli(['lost', 'events.jsonl'], { cwd: scratchFolder({ 'events.jsonl': session.text }) });
  expect(stdout.match(/^ {2}\[\d\] (?!lost by).*/gm)).toEqual([`  [2] ${RULE}`]);
});

test('long prompts are repeated from both ends, as far as they fit', () => {
  const session = new Events();
  for (let turn = 0; turn < 9; turn++) session.user(`P${turn} ${'x'.repeat(4900)}`);
  session.complete('Nothing yet.');
  const [summary] = read(session).compactions[0]?.facts.summary?.parts ?? [];
  expect(summary?.text.match(/P\d/g)).toEqual(['P0', 'P5', 'P6', 'P7', 'P8']);
  expect(summary?.written).toBe('Nothing yet.');
});

test('a result that came during a compaction keeps its call, and a failed compaction changes nothing', () => {
  const session = new Events();
  session.user(RULE);
  session.start();
  session.say('Noted.');
  session.add('session.compaction_complete', { success: false, error: 'Compaction Cancelled' });
  session.add('session.resume');
  session.read('src/fares.ts', 5000, () => session.start());
  session.complete('A rule.', { trigger: undefined, compactionTokensUsed: { input: 900, output: 9, cachedInput: 90 } });
  const { compactions } = read(session);
  const summarizerUsage = { inputTokens: 900, outputTokens: 9, cacheReadTokens: 90 };
  expect(compactions).toMatchObject([{ durationMs: 2000, facts: { trigger: undefined, summarizerUsage } }]);
  expect(rolesOf(compactions[0]?.before)).toBe('user assistant assistant tool');
  expect(rolesOf(compactions[0]?.after)).toBe('user assistant tool');
});

test('a truncation takes the oldest replies and results, each once', () => {
  const session = new Events();
  const truncate = (removed: number, left: number) =>
    session.add('session.truncation', { messagesRemovedDuringTruncation: removed, postTruncationMessagesLength: left });
  session.user(RULE);
  for (const name of ['fares', 'zones', 'stops']) session.read(`src/${name}.ts`);
  truncate(2, 6);
  session.user('Go on.');
  truncate(2, 7);
  session.user('Go on.');
  truncate(4, 6);
  truncate(4, 2);
  const { compactions } = read(session);
  expect(compactions.map(({ after }) => rolesOf(after))).toEqual([
    'user assistant tool assistant tool',
    'user assistant tool user user',
    undefined,
  ]);
  expect(compactions[1]?.after?.items[1]?.parts[0]?.text).toContain('stops');
});

test('a sub-agent has a context of its own, which is unknown if its prompt is not in the file', () => {
  const session = new Events();
  session.user(RULE);
  session.read('src/fares.ts', 5000, () => {
    session.agentId = 'scout';
    session.user('Find the zones.');
    session.say('In src/zones.ts.');
    session.agentId = undefined;
    session.add('assistant.message', { content: 'Nothing.', parentToolCallId: 'old' });
  });
  session.say('Fixed.');
  const calls = read(session).calls.map(({ conversationId, context }) => `${conversationId} ${context?.length}`);
  expect(calls).toEqual(['one 1', 'one 3', 'one/agent-scout 1', 'one/agent-old undefined']);
});

test("a reply's chunks are one call, whose input is unknown in older files, and clearing is no compaction", () => {
  const session = new Events();
  session.user(RULE);
  session.say('Noted.');
  session.add('session.context_cleared', { messagesCleared: 2 });
  session.user('Fix the fares.');
  session.add('assistant.message', { content: 'First,', apiCallId: 'a' });
  session.add('assistant.message', { content: 'the zones.', apiCallId: 'a', outputTokens: 7 });
  expect(read(session)).toMatchObject({
    compactions: [],
    calls: [
      { model: 'gpt-5', usage: { inputTokens: 5000, outputTokens: 20, cacheReadTokens: 200 } },
      {
        context: { length: 1 },
        output: { parts: [{ text: 'First,' }, { text: 'the zones.' }] },
        usage: { inputTokens: undefined, outputTokens: 7 },
      },
    ],
  });
});

test.skipIf(!process.env.OTEL_COMPACTION_REFERENCE)('a real session loses as many messages as it says', async () => {
  const file = join(process.env.OTEL_COMPACTION_REFERENCE ?? '', 'sessions/copilot.jsonl');
  const cwd = scratchFolder();
  expect((await runCli(['import', file], { cwd })).stdout).toContain('222 model calls and 1 compaction');
  const { conversations, overall } = JSON.parse((await runCli(['report', '--json'], { cwd })).stdout);
  // The file's `preCompactionMessagesLength`, and the four calls and results that came meanwhile.
  const compaction = { itemsRemoved: 150, itemsBefore: 158, itemsAfter: 9, tokensBefore: 160_095 };
  expect(conversations).toMatchObject([{ totals: { modelCalls: 70 }, compactions: [compaction] }]);
  expect(overall.warnings).toBe(0);
});
