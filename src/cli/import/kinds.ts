// What a file is, where it is no transcript.

import { type Fields, fieldsOf } from '../../base/values.js';
import { PACKAGE_NAME } from '../../base/version.js';
import { isBinary } from '../otlp/kinds.js';
import { isRequest } from '../otlp/layout.js';

/** `row` is the first line that is a JSON object, if any, and `text` the start of the first line. */
export function whyNoTranscript(text: string, row: Fields | undefined): string {
  if (isBinary(text)) return 'it is binary, not JSON Lines. If it is compressed, only gzip is read';
  if (text === '') return 'it is empty';
  if (!row) {
    return /^[{[]/.test(text)
      ? 'it is not JSON Lines: a transcript has one whole JSON object on each line'
      : 'it is not JSON Lines. Name the .jsonl file of the session, not an export of it';
  }
  if (isRequest(row)) return `it is OTLP telemetry, which "${PACKAGE_NAME} report" reads as it is`;
  if ('compactionId' in row) return `it is an archive entry, which "${PACKAGE_NAME} show" reads`;
  if (row.type === 'session_meta') return 'it is a session of Codex, which cannot be imported';
  if ('session_id' in row)
    return "it is Claude's stream of output, which lacks the history. Name the session's file in ~/.claude/projects";
  if ('parentId' in row || (row.type === 'message' && 'role' in fieldsOf(row.message)))
    return 'it has the entries of a pi session, but not the header that is its first line';
  return 'it is JSON, but no transcript of Claude Code, the Claude Agent SDK or pi';
}
