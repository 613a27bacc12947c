import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { writeTranscript } from '../../bench/workloads/transcripts.js';
import type { Report } from '../../src/cli/report/model.js';
import { CLI, runCli, scratchFolder } from '../cli/run-cli.js';
import { ClaudeSession, forgetfulSession, jsonLines, PiSession, START, scratchHome, wrapped } from './sessions.js';

/** The user's own sessions are out of reach. */
const cli = (cwd: string, ...args: string[]) => runCli(args, { cwd, env: scratchHome(cwd) });
const reportIn = async (cwd: string, ...args: string[]): Promise<Report> =>
  JSON.parse((await cli(cwd, 'report', '--json', ...args)).stdout);
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));

test("the manual's commands find the user's sessions, and follow a fact to its compaction", async () => {
  const session = forgetfulSession();
  const folder = scratchFolder({ '.claude/projects/depot/a.jsonl': session.text });
  symlinkSync('gone.jsonl', join(folder, '.claude/projects/depot/link.jsonl'));
  const blocks = [...readFileSync('docs/import.md', 'utf8').matchAll(/^```sh\n(.*?)^```/gms)];
  const printed: Record<string, string> = {};
  for (const line of blocks.flatMap(([, block = '']) => block.trim().split('\n'))) {
    const args = line.replace(/^npx otel-compaction | +#.*/g, '').match(/"[^"]*"|\S+/g) ?? [];
    const { stdout, code } = await cli(folder, ...args.map((word) => word.replaceAll('"', '').replace(/^~/, folder)));
    expect(code, line).toBe(0);
    printed[args[0] as string] ??= stdout;
  }

  expect(printed.import).toMatch(/^Imported 5 model calls and 1 compaction from 1 transcript\..* report\n$/);
  expect(printed.report).toContain('removed 7 of 7 items, 160,000 → 19,000 tokens');
  expect(printed.report?.replace(/\s+/g, ' ')).toContain('2 tool calls, 2 tool results');
  expect(printed.report).not.toContain('whether to compact');
  expect(printed.lost).toContain('2026-02-03 10:00:07Z');
  expect(printed.explain).toContain('Never deploy on a Friday');
});

test("times, sizes and usage are the transcript's own, and no content or path is stored", async () => {
  const folder = scratchFolder({ 'a.jsonl': forgetfulSession('s1').text });
  const env = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT: 'SPAN_AND_EVENT' };
  const { stdout } = await runCli(['import', 'a.jsonl', '--dir', 'my out'], { cwd: folder, env });
  const [{ conversations, overall }, checked] = await Promise.all([
    reportIn(folder, '--dir', 'my out'),
    cli(folder, 'check', 'my out'),
  ]);

  expect(stdout).toContain('Next: npx otel-compaction report --dir "my out"');
  expect(checked.code).toBe(0);
  expect(overall).toMatchObject({ modelCalls: 5, compactedCalls: 2, warnings: 0, misses: 1 });
  expect(conversations[0]?.compactions).toMatchObject([
    {
      time: START + 7000 - 800,
      durationMs: expect.closeTo(800, 1),
      removedFrom: START,
      removedTo: START + 6000,
      removed: { user_message: 2, assistant_message: 1, tool_call: 2, tool_result: 2 },
      tokensBefore: 160_000,
      tokensAfter: 19_000,
      tokensSource: 'provider',
      previousInputTokens: 159_000,
    },
  ]);
  const stored = filesIn(join(folder, 'my out')).map((file) => readFileSync(file, 'utf8'));
  expect(stored.join()).not.toMatch(/DEP-4471|Friday|fares|secret-project|a\.jsonl/);
});

test('nothing counts twice: a file that has grown, an older copy, a copy that went another way, a fork, a resumed session', async () => {
  const session = forgetfulSession('s1');
  const fork = session.fork();
  fork.user('Try it another way.');
  fork.say('Tried.');
  fork.compact('It was tried twice.');
  const resumed = new ClaudeSession('s2');
  for (const row of session.rows.slice(7)) resumed.add({ ...row, sessionId: 's2' });
  resumed.user('Thanks.');
  resumed.say('You are welcome.');
  const elsewhere = new ClaudeSession('s1');
  for (const row of session.rows.slice(0, 4)) elsewhere.add(row);
  elsewhere.user('Stop.');
  elsewhere.say('Stopped.');
  // It ends in the middle of a row, before the call that tells the size after.
  const young = session.text.slice(0, jsonLines(session.rows.slice(0, 9)).length + 40);
  const folder = scratchFolder({
    'a.jsonl': young,
    'more/old.jsonl': young,
    'more/moved.jsonl.gz': gzipSync(session.text),
    'more/elsewhere.jsonl': elsewhere.text,
    'more/fork.jsonl': fork.text,
    'more/resumed.jsonl': resumed.text,
  });

  const first = await cli(folder, 'import', '--archive', 'a.jsonl');
  writeFileSync(join(folder, 'a.jsonl'), session.text);
  const grown = await cli(folder, 'import', '--archive', 'a.jsonl');
  await cli(folder, 'import', '--archive', 'more');
  const again = await cli(folder, 'import', '--archive', '.');
  const [report, shown] = await Promise.all([reportIn(folder, '.compaction'), cli(folder, 'show')]);

  expect(first).toMatchObject({ stderr: '', stdout: expect.stringContaining('3 model calls and 1 compaction from') });
  expect(grown.stdout).toContain('Imported 2 model calls and 0 compactions');
  expect(again).toMatchObject({ stderr: '', stdout: expect.stringContaining('Nothing is new in 6 transcripts') });
  expect(report.overall).toMatchObject({ modelCalls: 8, applied: 2, misses: 1, warnings: 0 });
  expect(report.conversations.find(({ id }) => id === 's1')?.compactions).toMatchObject([{ tokensAfter: 19_000 }]);
  expect(shown.stdout.match(/ items, a summary/g)).toHaveLength(2);
});

test('a file is read again only if it or the options have changed, or some of its output is gone', async () => {
  const folder = scratchFolder({ 'a.jsonl': forgetfulSession('s1').text });
  const outputs = () => filesIn(join(folder, '.compaction')).filter((path) => path.endsWith('.jsonl'));
  const written = async (...options: string[]) => {
    const before = existsSync(join(folder, '.compaction')) ? outputs() : [];
    for (const path of before) utimesSync(path, 0, 0);
    const { stdout } = await cli(folder, 'import', 'a.jsonl', ...options);
    expect(stdout).toContain('5 model calls and 1 compaction');
    return outputs().filter((path) => statSync(path).mtimeMs > 0).length;
  };

  expect([await written(), await written()]).toEqual([1, 0]);
  expect([await written('--archive'), await written('--archive')]).toEqual([2, 0]);
  rmSync(outputs().find((path) => path.includes('archive')));
  expect(await written('--archive')).toBe(2);
  // An edit that keeps the size and the date.
  const { atime, mtime } = statSync(join(folder, 'a.jsonl'));
  writeFileSync(join(folder, 'a.jsonl'), readFileSync(join(folder, 'a.jsonl')));
  utimesSync(join(folder, 'a.jsonl'), atime, mtime);
  expect(await written('--archive')).toBe(2);
  expect([await written('--pin', 'stairs'), await written('--pin', 'stairs')]).toEqual([1, 1]);
  writeFileSync(
    filesIn(folder).find((path) => path.endsWith('.stamps')),
    '{"files":',
  );
  expect([await written(), await written()]).toEqual([1, 0]);
  expect((await reportIn(folder)).overall).toMatchObject({ modelCalls: 5, applied: 1 });
});

test('a miss in a fork counts against the compaction that was made before it', async () => {
  const session = forgetfulSession('s1');
  const fork = session.fork();
  fork.user('It was DEP-4471.');
  fork.say('Noted.');
  const folder = scratchFolder({ 'a.jsonl': session.text, 'b.jsonl': fork.text });

  await cli(folder, 'import', 'a.jsonl', 'b.jsonl');
  const { findings } = await reportIn(folder);

  expect(Object.fromEntries(findings.map(({ name, count }) => [name, count]))).toEqual({
    repeated_tool_call: 1,
    repeated_by_user: 1,
  });
});

test.each([['.'], ['fork.jsonl']])('a fork that begins at the compaction has its misses too: %s', async (path) => {
  const session = new ClaudeSession('s');
  session.user('Fix ticket DEP-4471.');
  session.say('Which zone?');
  session.compact(wrapped('The user wants a ticket fixed.'));
  const fork = new ClaudeSession('fork');
  for (const row of session.rows.slice(2)) fork.add({ ...row, sessionId: 'fork' });
  fork.user('It was DEP-4471.');
  fork.say('Noted.');
  const folder = scratchFolder({ 's.jsonl': session.text, 'fork.jsonl': fork.text });

  await cli(folder, 'import', path);

  expect((await reportIn(folder)).overall).toMatchObject({ modelCalls: 2, applied: 1, itemsRemoved: 2, misses: 1 });
});

test('compactions whose items are unknown give no all-clear', async () => {
  const session = forgetfulSession('s1');
  session.rows.splice(
    0,
    session.rows.findIndex(({ subtype }) => subtype === 'compact_boundary'),
  );
  const folder = scratchFolder({ 'a.jsonl': session.text });

  await cli(folder, 'import', 'a.jsonl');
  const commands = [['report', '--html', 'a.html'], ['report'], ['report', '--fail-on', 'miss']];
  const [, report, gate] = await Promise.all(commands.map((args) => cli(folder, ...args)));

  for (const text of [readFileSync(join(folder, 'a.html'), 'utf8'), report?.stdout, gate?.stderr])
    expect(text).toContain('What 1 compaction removed is unknown');
  expect(report?.stdout).not.toContain('No warnings');
  expect(gate?.code).toBe(2);
});

test('an import that is killed loses nothing, and the next completes it', async () => {
  const folder = scratchFolder({ 'a.jsonl': forgetfulSession().text });
  const compactions = writeTranscript(join(folder, 'long.jsonl'), 'claude', 12e6);
  const child = spawn(process.execPath, [...CLI, 'import', 'a.jsonl', 'long.jsonl'], { cwd: folder, stdio: 'ignore' });
  const exit = once(child, 'exit');
  const isHalfWritten = (file: string) => file.endsWith('.unfinished') && readFileSync(file).length > 0;
  await vi.waitFor(() => expect(filesIn(folder).some(isHalfWritten)).toBe(true), { timeout: 60_000, interval: 5 });
  child.kill('SIGKILL');
  await exit;

  expect((await reportIn(folder)).overall).toMatchObject({ modelCalls: 5, applied: 1 });
  await cli(folder, 'import', 'long.jsonl');
  expect((await reportIn(folder)).overall.applied).toBe(1 + compactions);
  expect(filesIn(folder).filter(isHalfWritten)).toEqual([]);
});

test("rewinds and retries make up no compaction or warning, and a session's sub-agents come with it", async () => {
  const session = forgetfulSession('s1');
  session.head = session.rows[4]?.uuid as string;
  session.say('Back before the compaction.', 22_000);
  session.head = session.rows[3]?.uuid as string;
  session.user('An edited question.');
  session.say('Another answer.', 22_000);
  const agent = new ClaudeSession('s1', { isSidechain: true, agentId: 'a7' });
  agent.user('Find the zones.');
  agent.read('src/zones.ts', 'export const zones = [];');
  agent.compact('Looking for zones.');
  const pi = new PiSession('p1');
  pi.user('Rename the depot module, and keep its exports.');
  const kept = pi.say('It is renamed, and its exports are as they were.');
  pi.compact('It is renamed.', kept, { usage: { input: 700, output: 30 } });
  pi.head = kept;
  pi.user('Undo that.');
  pi.say('Undone.', 151_000);
  const files = { 's1.jsonl': session.text, 's1/subagents/agent-a7.jsonl': agent.text, 'pi.jsonl': pi.text };
  const folder = scratchFolder(files);

  await cli(folder, 'import', 's1.jsonl', 'pi.jsonl');
  const { overall, conversations } = await reportIn(folder);

  expect(overall).toMatchObject({ applied: 3, warnings: 0 });
  expect(conversations.map(({ id }) => id).sort()).toEqual(['p1', 's1', 's1/agent-a7']);
  const [left] = conversations.find(({ id }) => id === 'p1')?.compactions ?? [];
  expect([left?.tokensBefore, left?.tokensAfter, left?.durationMs]).toEqual([150_000, undefined, undefined]);
});

test('a request that the provider refused as too long is an overflow', async () => {
  const session = new ClaudeSession();
  session.user('Read it all.');
  session.say('Reading.');
  session.user('And the rest.');
  const message = { model: '<synthetic>', content: [{ type: 'text', text: 'Prompt is too long' }] };
  session.add({ type: 'assistant', isApiErrorMessage: true, error: 'invalid_request', message });
  session.compact('They read.', () => ({ trigger: 'manual' }));
  const folder = scratchFolder({ 'a.jsonl': session.text });

  await cli(folder, 'import', 'a.jsonl');
  const { overall, conversations } = await reportIn(folder);

  expect(overall).toMatchObject({ overflows: 1, modelCalls: 1 });
  expect(conversations[0]?.compactions).toMatchObject([{ trigger: 'context_overflow', itemsBefore: 3 }]);
});

test('a file of another kind is told by its cause, and keeps no transcript out', async () => {
  const pi = new PiSession();
  pi.user('Hello');
  const causes: Record<string, [content: string | Uint8Array, cause: string]> = {
    'empty.jsonl': ['', 'it is empty'],
    'export.txt': ['> Fix the fares\n', 'it is not JSON. Name'],
    'pretty.json': [JSON.stringify(forgetfulSession().rows, null, 2), 'it is neither JSON Lines'],
    'image.png': [new Uint8Array([137, 80, 78, 71, 0, 0]), 'it is binary'],
    'trace.jsonl': [jsonLines([{ resourceSpans: [] }]), 'it is OTLP telemetry'],
    'cousin.jsonl': [
      jsonLines([{ type: 'user', uuid: 'a', parentUuid: null, sessionId: 's', text: 'Hi' }]),
      'it is JSON, but no transcript',
    ],
    'stream.jsonl': [jsonLines([{ type: 'system', subtype: 'init', session_id: 's' }]), "it is an agent's stream"],
    'headless.jsonl': [jsonLines(pi.rows.slice(1)), 'it has the entries of a pi session, but not the header'],
    'other.jsonl': [jsonLines([{ level: 'info' }]), 'it is JSON, but no transcript'],
    'bad.jsonl.gz': [new Uint8Array([0x1f, 0x8b, 9, 9, 9, 9, 9, 9, 9, 9, 9]), 'its gzip is damaged'],
  };
  const damaged = forgetfulSession().text.replace('\n', '\n{"type":"progr\n');
  const others = Object.fromEntries(Object.entries(causes).map(([name, [content]]) => [name, content]));
  const folder = scratchFolder({ ...others, 'damaged.jsonl': damaged });

  const { code, stdout, stderr } = await cli(folder, 'import', ...Object.keys(causes), 'damaged.jsonl');

  expect(code).toBe(2);
  for (const [name, [, cause]] of Object.entries(causes)) expect(stderr).toContain(`${name}: ${cause}`);
  expect((await cli(folder, 'report', 'damaged.jsonl')).stderr).toContain('Read it with "otel-compaction import"');
  expect(stderr).toContain('damaged.jsonl: skipped line 2');
  expect(stdout).toContain('5 model calls and 1 compaction from 1 transcript');
});

test('with nothing to read, it says where it looked and writes nothing', async () => {
  const folder = scratchFolder({ 'logs/app.jsonl': jsonLines([{ level: 'info' }]) });
  const [usual, logs] = await Promise.all([cli(folder, 'import'), cli(folder, 'import', 'logs')]);

  expect(usual).toMatchObject({ code: 2, stderr: expect.stringContaining(join(folder, '.claude/projects')) });
  expect(logs).toMatchObject({ code: 2, stderr: expect.stringMatching(/passed over.*\n.*no transcript.* in logs/) });
  expect(existsSync(join(folder, '.compaction'))).toBe(false);
});

test("a transcript's text stays text on a terminal, and the archive has no path but those that were said", async () => {
  const session = forgetfulSession('s\u001b[2J1');
  const text = session.text
    .replaceAll('"Read"', '"Re\\u001b[31mad"')
    .replaceAll('fares fixed', 'fares\\u001b]0;x\\u0007');
  const folder = scratchFolder({ 'a.jsonl': text });

  await cli(folder, 'import', '--archive', 'a.jsonl');
  const commands = [['report'], ['show', '--conversation', session.id], ['explain', 'fares']];
  for (const { stdout } of await Promise.all(commands.map((args) => cli(folder, ...args)))) {
    expect(stdout).toContain('\\u001b');
    expect(stdout).not.toContain('\u001b');
  }
  expect(
    filesIn(join(folder, '.compaction'))
      .map((file) => readFileSync(file, 'utf8'))
      .join(),
  ).not.toContain('/home/ada');
});

test('an archive that cannot be written stops the import', async () => {
  const folder = scratchFolder({ 'a.jsonl': forgetfulSession().text, '.compaction/archive': 'a file' });

  expect(await cli(folder, 'import', '--archive', 'a.jsonl')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('archive'),
  });
});

test('while one import runs, another is refused by name, and one that was killed keeps none out', async () => {
  const folder = scratchFolder({ 'a.jsonl': forgetfulSession('s1').text, '.compaction/import.lock': `${process.pid}` });
  const refused = await cli(folder, 'import', 'a.jsonl');
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another import into .compaction is running'),
  });

  writeFileSync(join(folder, '.compaction/import.lock'), `${spawnSync(process.execPath, ['-v']).pid}`);
  expect((await cli(folder, 'import', 'a.jsonl')).stdout).toContain('Imported 5 model calls');
  expect(existsSync(join(folder, '.compaction/import.lock'))).toBe(false);
});
