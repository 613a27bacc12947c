import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../package/scratch-app.js';

const KEPT = `type subtype uuid session_id written_at parent_tool_use_id message isSynthetic status compact_result
  compact_error compact_metadata parentUuid logicalParentUuid sessionId timestamp isMeta isCompactSummary compactMetadata
  isSidechain`;

const trimmed = (row: object) => Object.fromEntries(KEPT.split(/\s+/).map((name) => [name, row[name]]));
const linesOf = (rows: object[]) => rows.map((row) => `${JSON.stringify(trimmed(row))}\n`).join('');

/** Writes a run down for the quick tests, without the program's prompts and paths. */
export function writeFixture({ messages, folder }: { messages: { type; session_id }[]; folder: string }) {
  const rows = readFileSync(join(folder, `${messages[0].session_id}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const write = (name: string, text: string) =>
    writeFileSync(
      join(ROOT, 'test/adapters/claude-agent-sdk', name),
      text.replace(/\/home\/[^"\\\s]*/g, 'transcript.jsonl'),
    );
  write('messages.jsonl', linesOf(messages.filter(({ type }) => type !== 'stream_event')));
  write('transcript.jsonl', linesOf(rows.filter((row) => 'parentUuid' in row)));
}
