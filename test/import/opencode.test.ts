import { expect, test } from 'vitest';
import { OPENCODE } from '../../src/formats/transcript/opencode.js';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { SOURCE, START } from './sessions.js';

type Row = Record<string, unknown>;

const RULE = 'Never deploy on a Friday.';
const text = (words: string, more: Row = {}) => ({ type: 'text', text: words, ...more });
const tokensOf = (input: number) => ({
  total: input + 50,
  input: input - 300,
  output: 20,
  reasoning: 30,
  cache: { read: 200, write: 100 },
});
const step = (input: number, ...parts: Row[]) => [
  { type: 'step-start' },
  ...parts,
  { type: 'step-finish', reason: 'stop', tokens: tokensOf(input) },
];

/** Each message is a second later than the last. Methods give their last message's id. */
class Export {
  readonly messages: { info: Row; parts: Row[] }[] = [];
  readonly info: Row;

  constructor(id = 'ses_one') {
    this.info = { id, directory: '/home/ada/fares', title: 'Fix the fares', version: '1.19.5' };
  }

  get now() {
    return START + 1000 * this.messages.length;
  }

  get text() {
    return JSON.stringify(this, null, 2);
  }

  add(info: Row, parts: Row[]) {
    const id = `msg_${this.info.id}_${this.messages.length}`;
    const time = { created: this.now, completed: info.role === 'user' ? undefined : this.now + 400 };
    this.messages.push({ info: { id, time, role: 'assistant', modelID: 'gpt-5', ...info }, parts });
    return id;
  }

  user(words: string, ...more: Row[]) {
    return this.add({ role: 'user' }, [text(words), ...more]);
  }

  say(words: string, input = 5000) {
    return this.add({ finish: 'stop' }, step(input, text(words)));
  }

  read(filePath: string, input = 5000, time: Row = {}) {
    const state = { status: 'completed', input: { filePath }, output: `// ${filePath}\n${SOURCE}`, time };
    return this.add(
      { finish: 'tool-calls' },
      step(input, { type: 'tool', tool: 'read', callID: `c${this.now}`, state }),
    );
  }

  compact(summary: string, request: Row = {}, more: Row = {}) {
    const parentID = this.add({ role: 'user' }, [{ type: 'compaction', auto: false, ...request }]);
    const info = { parentID, summary: true, finish: 'stop', tokens: tokensOf(4000), ...more };
    return this.add(info, step(4000, text(summary)));
  }
}

async function imported(...sessions: { text: string }[]) {
  const cwd = scratchFolder(Object.fromEntries(sessions.map(({ text }, index) => [`s/${index}.json`, text])));
  const cli = (...args: string[]) => runCli([...args, '--dir', 'out'], { cwd });
  const { stdout, stderr } = await cli('import', 's', '--archive');
  expect(stderr).toBe('');
  return { cli, stdout, report: async () => JSON.parse((await cli('report', '--json')).stdout) };
}

function read({ text }: Export) {
  const reader = OPENCODE.open();
  const steps = [...reader.add(JSON.parse(text)), ...reader.end()];
  const calls = steps.filter((each) => each.type === 'call');
  return { calls, compactions: steps.filter((each) => each.type === 'compaction'), context: reader.context };
}

const textsOf = (context: ReturnType<typeof read>['context']) => context?.items.map(({ parts }) => parts[0]?.text);

/** The first summary keeps the rule and a tail, and the second neither. */
function forgetful(id?: string) {
  const session = new Export(id);
  session.user(RULE, text('Always sort the imports by length.', { synthetic: true }));
  session.read('src/fares.ts');
  const tail_start_id = session.read('src/zones.ts', 30_000);
  session.compact(`The fares are wrong. ${RULE}`, { auto: true, tail_start_id });
  session.add({ role: 'user' }, [text('Continue if you have next steps.', { synthetic: true })]);
  session.read('src/fares.ts', 9000);
  session.say('Fixed.', 10_000);
  session.compact('The fares are fixed.');
  return session;
}

test('a summary keeps its tail, and lost lists what the user typed and nothing that opencode added', async () => {
  const { cli, report } = await imported(forgetful());
  expect((await report()).conversations).toMatchObject([
    {
      id: 'ses_one',
      totals: { modelCalls: 4 },
      compactions: [
        {
          trigger: 'token_threshold',
          itemsBefore: 7,
          itemsAfter: 5,
          removed: { user_message: 1, other: 1, tool_call: 1, tool_result: 1 },
          tokensBefore: 30_050,
          tokensAfter: 9000,
          misses: [{ type: 'repeated_tool_call', tool: 'read' }],
        },
        { trigger: 'manual', itemsBefore: 9, itemsAfter: 2, tokensBefore: 10_050 },
      ],
    },
  ]);
  const { stdout } = await cli('lost');
  expect(stdout).toContain(`[2] ${RULE}`);
  expect(stdout).toContain('AGENTS.md');
  expect(stdout).not.toMatch(/imports|Continue if|so far/);
});

test('a fork repeats nothing, and a sub-agent has a conversation of its own', async () => {
  const fork = forgetful('ses_two');
  fork.user('Go on.');
  fork.say('Done.');
  expect((await imported(forgetful(), fork)).stdout).toContain('5 model calls and 2 compactions');
  fork.info.parentID = 'ses_one';
  expect(read(fork).calls[0]?.conversationId).toBe('ses_one/agent-ses_two');
});

test('usage has the cache and the reasoning', () => {
  const { calls, compactions } = read(forgetful());
  const usage = { inputTokens: 5000, outputTokens: 50, cacheReadTokens: 200, cacheWriteTokens: 100 };
  expect(calls[0]).toMatchObject({ model: 'gpt-5', time: START + 1400, usage });
  expect(compactions[0]).toMatchObject({ durationMs: 400, facts: { summarizerUsage: { inputTokens: 4000 } } });
});

test('results are whole until they are pruned, all in one compaction', async () => {
  const session = new Export();
  session.user('Fix the fares.');
  session.read('src/fares.ts', 5000, { compacted: START + 4502 });
  session.read('src/zones.ts', 6000, { compacted: START + 4501 });
  session.read('src/stops.ts', 7000);
  session.say('Fixed.', 8000);
  session.user('Go on.');
  session.say('Done.', 6500);
  const { compactions } = (await (await imported(session)).report()).conversations[0];
  expect(compactions).toMatchObject([
    { strategy: 'prune', itemsBefore: 8, itemsAfter: 8, itemsModified: 2, tokensBefore: 8050, tokensAfter: 6500 },
  ]);
  const sent = read(session).calls.map(({ context }) => textsOf(context)?.[2]?.slice(0, 9));
  expect(sent).toEqual([undefined, '// src/fa', '// src/fa', '// src/fa', '[Old tool']);
});

test('the prompt that overflowed is sent again, and so is kept', () => {
  const session = new Export();
  session.user(RULE);
  session.add({ error: { name: 'APIError', data: { message: 'Too long', statusCode: 413 } } }, []);
  session.compact('Nothing yet.', { auto: true, overflow: true });
  session.user(RULE);
  const { calls, compactions, context } = read(session);
  expect(calls).toMatchObject([{ error: { status: 413 }, usage: undefined }]);
  expect(compactions[0]?.facts.trigger).toBe('context_overflow');
  expect(textsOf(compactions[0]?.after)).toEqual(['What did we do so far?', 'Nothing yet.', RULE]);
  expect(context?.length).toBe(3);
});

test('a failed or unfinished summary, a shell command and a revert are no steps', () => {
  const session = new Export();
  session.user(RULE);
  session.say('Noted.');
  session.info.revert = { messageID: session.user('Oops.') };
  session.add({}, [{ type: 'tool', tool: 'bash', callID: 'c', state: { input: { command: 'ls' }, output: 'src' } }]);
  session.compact('Half a', {}, { error: { name: 'MessageAbortedError' } });
  session.compact('Half a', {}, { finish: undefined, time: { created: session.now } });
  const { calls, compactions, context } = read(session);
  expect([calls.length, compactions.length]).toEqual([1, 0]);
  expect(textsOf(context)).toEqual([RULE, 'Noted.']);
});

test('an old export has several calls in a message, and a summary that nothing asked for', () => {
  const session = new Export();
  session.user(RULE);
  session.add({}, [...step(1000, text('One.')), ...step(2000, text('Two.'))]);
  session.add({ summary: true }, [text('The user gave a rule.')]);
  const { calls, compactions } = read(session);
  expect(calls.map(({ context }) => context?.length)).toEqual([1, 2]);
  expect(compactions).toMatchObject([{ facts: { trigger: undefined, summarizerUsage: undefined } }]);
  expect(textsOf(compactions[0]?.after)).toEqual(['The user gave a rule.']);
});

test('a sanitized export has sizes, and no content', () => {
  const session = forgetful();
  session.info.title = '[redacted:session-title:ses_one]';
  expect(read(session).compactions[0]).toMatchObject({ before: undefined, after: undefined, tokensBefore: 30_050 });
});
