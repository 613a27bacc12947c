import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Report } from '../../src/cli/report/model.js';
import { runCli, scratchFolder } from '../cli/run-cli.js';

const TRANSCRIPTS = join(process.env.OTEL_COMPACTION_REFERENCE ?? '', 'transcripts');

const rowsOf = (name: string) =>
  readFileSync(join(TRANSCRIPTS, name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
type Rows = ReturnType<typeof rowsOf>;
const hasBlock = ({ message }: Rows[0], type: string) =>
  Array.isArray(message?.content) && message.content.some((block: Rows[0]) => block.type === type);

// These sessions were never rewound, so they are counted in the order of their lines, with no chain.

function countClaude(rows: Rows) {
  const at = rows.findIndex(({ subtype }) => subtype === 'compact_boundary');
  const before = rows.slice(0, at);
  const replies = (among: Rows) =>
    new Set(among.flatMap((row) => (row.type === 'assistant' ? row.message.id : []))).size;
  const items = replies(before) + before.filter(({ type }) => type === 'user').length;
  const { usage } = rows.slice(at).find(({ type }) => type === 'assistant').message;
  const compaction = {
    time: Date.parse(rows[at].timestamp),
    itemsBefore: items,
    itemsRemoved: items,
    itemsAfter: 1,
    removed: {
      tool_call: replies(before.filter((row) => hasBlock(row, 'tool_use'))),
      tool_result: before.filter((row) => hasBlock(row, 'tool_result')).length,
    },
    tokensBefore: rows[at].compactMetadata.preTokens,
    tokensAfter: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
  };
  return { id: rows[at].sessionId, totals: { modelCalls: replies(rows) }, compactions: [compaction] };
}

function countPi(rows: Rows) {
  const messages = (from: number, to: number) =>
    rows.slice(from, to).filter(({ message }) => message && message.content?.length !== 0);
  const inputOf = ({ message }: Rows[0]) =>
    message?.usage ? message.usage.input + message.usage.cacheRead + message.usage.cacheWrite : 0;
  let start = 0;
  const compactions = rows.flatMap(({ type, timestamp, firstKeptEntryIndex, tokensBefore }, at) => {
    if (type !== 'compaction') return [];
    const [removed, kept] = [messages(start, firstKeptEntryIndex), messages(firstKeptEntryIndex, at)];
    const itemsRemoved = removed.length + Number(start > 0);
    start = firstKeptEntryIndex;
    return {
      time: Date.parse(timestamp),
      itemsBefore: itemsRemoved + kept.length,
      itemsRemoved,
      itemsAfter: 1 + kept.length,
      removed: {
        user_message: removed.filter(({ message }) => message.role === 'user').length,
        tool_call: removed.filter((row) => hasBlock(row, 'toolCall')).length,
        tool_result: removed.filter(({ message }) => message.role === 'toolResult').length,
      },
      tokensBefore,
      tokensAfter: rows.slice(at).map(inputOf).find(Boolean),
    };
  });
  return { id: rows[0].id, totals: { modelCalls: rows.filter(inputOf).length }, compactions };
}

test.skipIf(!process.env.OTEL_COMPACTION_REFERENCE)(
  'real sessions have the counts of their files, and no warning',
  async () => {
    const cwd = scratchFolder();
    const imported = await runCli(['import', TRANSCRIPTS], { cwd });
    const { conversations, overall }: Report = JSON.parse((await runCli(['report', '--json'], { cwd })).stdout);

    expect(imported).toMatchObject({ code: 0, stderr: '' });
    expect(overall).toMatchObject({ applied: 4, warnings: 0 });
    expect((await runCli(['report'], { cwd })).stdout).toContain('Tool calls that share a message count as one.');
    const claude = ['claude-code-1.jsonl', 'claude-code-2.jsonl'].map((name) => countClaude(rowsOf(name)));
    for (const counted of [...claude, countPi(rowsOf('pi.jsonl'))])
      expect(conversations.find(({ id }) => id === counted.id)).toMatchObject(counted);
    for (const { identifiersLost, identifiersRemoved = 0 } of conversations.flatMap(({ compactions }) => compactions))
      expect(identifiersLost).toBeLessThan(identifiersRemoved);
  },
);
