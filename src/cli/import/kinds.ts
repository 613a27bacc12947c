// What a file is, where it is no transcript.

import { fieldsOf } from '../../base/values.js';
import { PACKAGE_NAME } from '../../base/version.js';
import { TRANSCRIPT_FORMATS } from '../../formats/transcript/index.js';
import { isBinary } from '../otlp/kinds.js';
import { isRequest } from '../otlp/layout.js';
import { isRow, type Row } from './rows.js';

export const AGENT_NAMES = TRANSCRIPT_FORMATS.map(({ name }) => name).join(', ');

/** `rows` are the first of the file. */
export function whyNoTranscript(rows: readonly Row[]): string {
  const text = typeof rows[0] === 'string' ? rows[0].slice(0, 64) : undefined;
  const row = rows.find(isRow);
  if (text !== undefined && isBinary(text)) return 'it is binary, not JSON. If it is compressed, only gzip is read';
  if (rows.length === 0) return 'it is empty';
  if (!row) {
    return /^[{[]/.test(text ?? '')
      ? 'it is neither JSON Lines, with one whole object on each line, nor one whole JSON object'
      : "it is not JSON. Name the session's own file, not a text export of it";
  }
  if (isRequest(row)) return `it is OTLP telemetry, which "${PACKAGE_NAME} report" reads as it is`;
  if ('compactionId' in row) return `it is an archive entry, which "${PACKAGE_NAME} show" reads`;
  if ('session_id' in row && ['system', 'user', 'assistant', 'result'].includes(String(row.type)))
    return "it is an agent's stream of output, which lacks the history. Name the session's own file, as in ~/.claude/projects";
  if ('parentId' in row && row.type === 'message' && 'role' in fieldsOf(row.message))
    return 'it has the entries of a pi session, but not the header that is its first line';
  return `it is JSON, but no transcript of an agent that is known: ${AGENT_NAMES}`;
}
