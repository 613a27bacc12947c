import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from '../run-cli.js';

const otlp = (...spans: Record<string, string>[]) =>
  JSON.stringify({
    resourceSpans: spans.map((attributes) => ({
      scopeSpans: [
        {
          spans: [
            {
              name: 'span',
              attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
            },
          ],
        },
      ],
    })),
  });

const compaction = (id: string, more = {}) => ({
  'gen_ai.operation.name': 'compact_context',
  'gen_ai.conversation.id': id,
  'gen_ai.compaction.id': id,
  'gen_ai.compaction.outcome': 'applied',
  ...more,
});
const MIXED = otlp(compaction('well\u009b'), compaction('ill', { 'gen_ai.compaction.warnings': 'no_reduction' }));
const ADK = otlp({ 'gen_ai.operation.name': 'compact_events', 'gen_ai.compaction.result_event_id': 'e' });

const WELL = otlp(compaction('well'));
const FAILED = otlp(compaction('a', { 'gen_ai.compaction.outcome': 'failed' }));

test.each([
  ['a failure fails the warning gate', FAILED, ['--fail-on', 'warning'], 1, 'failed: 1 finding'],
  ['an unreadable line is no pass', `${WELL}\nlog\n${WELL}`, ['--fail-on', 'miss'], 2, 'could not be read'],
  ['a finding beside an unreadable line fails', `${MIXED}\nlog\n`, ['--fail-on', 'warning'], 1, '1 finding'],
  ['a torn last line is excused', `${WELL}\n${WELL.slice(0, -9)}`, ['--fail-on', 'warning'], 0, 'skipped line 2'],
  ['a page needs its folder', WELL, ['--html', 'no-folder/x.html'], 2, 'there is no folder no-folder'],
  ['a warning fails its gate', MIXED, ['--fail-on', 'miss,warning'], 1, 'failed: 1 finding'],
  ['a warning passes the others', MIXED, ['--fail-on', 'miss', '--fail-on', 'failure'], 0, ''],
  ['no telemetry is no pass', otlp({ route: '/' }), ['--fail-on', 'warning'], 2, 'cannot pass'],
  ['spans that cannot warn are no pass', ADK, ['--fail-on', 'warning'], 2, 'cannot pass'],
  ['an unknown gate is refused', MIXED, ['--fail-on', 'warn'], 2, 'takes warning, miss, failure'],
  ['a malformed price is refused', MIXED, ['--price', '$3'], 2, 'dollars for a million tokens'],
  ['an unknown conversation is refused', MIXED, ['--conversation', 'other'], 2, '"other"'],
])('%s', async (_, input, args, code, message) => {
  expect(await runCli(['report', '-', ...args], { input })).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});

test('--conversation narrows the JSON, the page and the gate alike', async () => {
  const cwd = scratchFolder({ 'spans.json': MIXED });
  const args = ['--conversation', 'well\u009b', '--json', '--html', 'page.html', '--fail-on', 'warning'];
  const { code, stdout } = await runCli(['report', 'spans.json', ...args], { cwd });
  expect(code).toBe(0);
  expect(stdout).not.toContain('\u009b');
  expect(JSON.parse(stdout)).toMatchObject({ version: 1, findings: [], conversations: [{ id: 'well\u009b' }] });
  expect(readFileSync(join(cwd, 'page.html'), 'utf8')).toContain('well');
});

test('--help names every option that the manual uses', async () => {
  const { stdout } = await runCli(['report', '--help']);
  const manual = readFileSync('docs/report.md', 'utf8')
    .split(/^## /m)
    .find((section) => section.startsWith('The report'));
  expect(new Set(stdout.match(/--(?!help)[a-z-]+/g))).toEqual(new Set(manual?.match(/--[a-z][a-z-]+/g)));
});
