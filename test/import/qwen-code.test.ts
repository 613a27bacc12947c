import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { forgetfulSession, jsonLines, SOURCE, START, scratchHome } from './sessions.js';

type Row = Record<string, unknown>;

const RULE = 'Never deploy on a Friday, see DEP-4471.';
const user = (...texts: string[]) => ({ role: 'user', parts: texts.map((text) => ({ text })) });
const model = (text: string) => ({ role: 'model', parts: [{ text }] });
const call = (id: string) => ({ role: 'model', parts: [{ functionCall: { id, name: 'read_file', args: { id } } }] });
const results = (output: string, ...ids: string[]) => ({
  role: 'user',
  parts: ids.map((id) => ({ functionResponse: { id, name: 'read_file', response: { output } } })),
});
const summarized = (text: string) => [
  user(`<state_snapshot>${text}</state_snapshot>\n\nResume the prior task using the summary above. Do not greet.`),
  model('Got it. Thanks for the additional context!'),
];

/** Each row is a second later than the last, and its child unless `head` is moved. Methods give their last row's id. */
class QwenSession {
  readonly rows: Row[] = [];
  head: string | null = null;

  constructor(
    readonly id: string,
    readonly common: Row = {},
  ) {}

  add(type: string, fields: Row) {
    const [uuid, timestamp] = [randomUUID(), new Date(START + 1000 * this.rows.length).toISOString()];
    const where = { sessionId: this.id, cwd: '/home/ada/fares', ...this.common };
    this.rows.push({ uuid, parentUuid: this.head, timestamp, type, ...where, ...fields });
    this.head = uuid;
    return uuid;
  }

  user(...texts: string[]) {
    return this.add('user', { message: user(...texts) });
  }

  reply(message: Row, promptTokenCount = 5000) {
    const usageMetadata = { promptTokenCount, candidatesTokenCount: 20, totalTokenCount: promptTokenCount + 20 };
    return this.add('assistant', { model: 'qwen3-coder-plus', message, usageMetadata });
  }

  read(id: string) {
    this.reply(call(id));
    return this.add('tool_result', { message: results(SOURCE, id) });
  }

  compact(compressedHistory: Row[], more: Row = {}) {
    const info = { originalTokenCount: 90_000, compressionStatus: 1, triggerReason: 'token_limit', ...more };
    return this.add('system', { subtype: 'chat_compression', systemPayload: { info, compressedHistory } });
  }
}

async function imported(files: Record<string, string>, args = ['.'], env: (cwd: string) => Row = () => ({})) {
  const cwd = scratchFolder(files);
  const options = { cwd, env: { ...scratchHome(cwd), ...env(cwd) } as NodeJS.ProcessEnv };
  const cli = async (...words: string[]) => (await runCli([...words, '--dir', '.out'], options)).stdout;
  const said = await cli('import', ...args, '--archive');
  const { conversations } = JSON.parse(await cli('report', '--json'));
  return { cli, said, of: (id: string) => conversations.find((each: Row) => each.id === id) };
}
const filesOf = (...sessions: QwenSession[]) =>
  Object.fromEntries(sessions.map(({ rows }, index) => [`${index}.jsonl`, jsonLines(rows)]));

test('the second summary drops a rule, and only what the user typed is listed as lost', async () => {
  const session = new QwenSession('main');
  session.user(RULE, '<qwen:user-prompt-submit-context>Always obey the hook.</qwen:user-prompt-submit-context>');
  session.reply(model('Understood.'));
  session.add('user', { subtype: 'notification', message: user('You must collect the finished task.') });
  session.read('fares');
  const counts = { input_token_count: 91_000, output_token_count: 300, cached_content_token_count: 80_000 };
  const uiEvent = { 'event.name': 'qwen-code.api_response', duration_ms: 700, ...counts };
  // The thoughts are part of the output.
  Object.assign(uiEvent, { thoughts_token_count: 100, total_token_count: 91_300 });
  session.add('system', { subtype: 'ui_telemetry', systemPayload: { uiEvent } });
  const restored = user('Recently accessed file (full current content embedded):\n\nYou must never use floats.');
  session.compact([
    ...summarized(`The fares are being fixed. ${RULE}`),
    restored,
    call('fares'),
    results(SOURCE, 'fares'),
  ]);
  session.reply(model('Zone three is wrong.'), 10_000);
  // This prompt is sent after the summary, although the row does not have it.
  session.user('Keep the zones sorted.');
  session.compact(summarized('The fares are being fixed.'), { triggerReason: 'payload_overflow' });
  session.reply(model('Sorted.'));

  const { cli, of } = await imported(filesOf(session));
  expect(of('main').totals.modelCalls).toBe(4);
  expect(of('main').compactions).toMatchObject([
    {
      framework: 'qwen_code',
      trigger: 'token_threshold',
      strategy: 'summarize',
      durationMs: 700,
      itemsBefore: 6,
      itemsAfter: 5,
      removed: { user_message: 1, other: 2, assistant_message: 1 },
      tokensBefore: 90_000,
      tokensAfter: 10_000,
      summarizer: { inputTokens: 91_000, outputTokens: 300, cacheReadTokens: 80_000 },
    },
    { trigger: 'context_overflow', itemsBefore: 7, itemsAfter: 3, itemsRemoved: 5 },
  ]);
  expect(of('main').compactions[1].summarizer).toBeUndefined();
  const lost = await cli('lost', '--all');
  expect(lost).toContain(`fares: "${RULE}"`);
  expect(lost).toContain(`] ${RULE}`);
  expect(lost).not.toMatch(/floats|hook|finished task|sorted/);
});

test('a rewind and a failed compression are no compactions, and a fast one only cuts', async () => {
  const session = new QwenSession('main');
  session.user(RULE);
  session.reply({ role: 'model', parts: [...call('fares').parts, ...call('zones').parts] });
  for (const id of ['fares', 'zones']) session.add('tool_result', { message: results(SOURCE, id) });
  const point = session.reply(model('Zone three is wrong.'));
  const kept = session.rows.map(({ message }) => message as Row);
  session.user('Oops.');
  session.reply(model('What?'));
  session.head = point;
  session.add('system', { subtype: 'rewind', systemPayload: { truncatedCount: 2 } });
  session.compact(summarized('Too long.'), { compressionStatus: 2 });
  session.compact(kept.toSpliced(2, 2, results('[Cleared]', 'fares', 'zones')), { triggerReason: 'manual' });

  const { of } = await imported(filesOf(session));
  expect(of('main').compactions).toMatchObject([
    { trigger: 'manual', strategy: 'prune', itemsBefore: 5, itemsAfter: 5, itemsRemoved: 0, itemsModified: 2 },
  ]);
});

test('a session, its fork and its sub-agent are found under QWEN_RUNTIME_DIR, apart from those of Claude Code', async () => {
  const session = new QwenSession('main');
  session.user(RULE);
  session.reply(model('Understood.'));
  session.compact(summarized('The fares are being fixed.'), { triggerReason: 'manual' });

  const fork = new QwenSession('fork');
  fork.rows.push(...session.rows.map((row) => ({ ...row, sessionId: 'fork' })));
  fork.head = session.head;
  fork.user('Go on.');
  fork.reply(model('Going on.'));

  // Its first reply has three rows.
  const helper = new QwenSession('main', { isSidechain: true, agentId: 'helper' });
  helper.user('Read the files.');
  helper.reply({ role: 'model', parts: [] });
  for (const id of ['fares', 'zones']) helper.add('assistant', { message: call(id) });
  helper.add('tool_result', { message: results(SOURCE, 'fares', 'zones') });
  helper.reply(model('Read.'));

  const project = 'elsewhere/projects/-home-ada-fares';
  const files = {
    [`${project}/chats/main.jsonl`]: `${jsonLines(session.rows)}{"uuid":"still being writ`,
    [`${project}/chats/main.ledger.jsonl`]: '{"v":1}\n',
    [`${project}/chats/archive/fork.jsonl`]: jsonLines(fork.rows),
    [`${project}/subagents/main/agent-helper.jsonl`]: jsonLines(helper.rows),
    '.claude/projects/fares/claude.jsonl': forgetfulSession('claude').text,
  };
  const env = (cwd: string) => ({ QWEN_RUNTIME_DIR: join(cwd, 'elsewhere') });
  const { said, of } = await imported(files, [], env);
  // Five of the calls and one compaction are Claude Code's.
  expect(said).toContain('9 model calls and 2 compactions from 4 transcripts');
  expect(of('claude').compactions).toMatchObject([{ framework: 'claude_code' }]);
});
