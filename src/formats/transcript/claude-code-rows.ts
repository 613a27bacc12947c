// One row of a transcript of Claude Code or the Claude Agent SDK.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import { asSummary, type Item, type Part, wholeText } from '../../model/item.js';
import { readContent } from '../read-content.js';
import { withoutClaudeWrapper } from '../summary-wrappers.js';
import { givenTextOf } from './claude-code-attachments.js';
import type { Entry } from './context.js';
import { momentOf, timeOf } from './steps.js';

/** The program writes these in the user's name. */
const NOT_TYPED =
  /^\s*(?:<(?:task-notification|system-reminder|local-command-\w+|bash-std(?:out|err))>|\[Request interrupted by user)/;

/** Qwen Code has copied the chain, but not the shape of a message. */
export const isClaudeCodeRow = (row: Fields): boolean =>
  typeof row.uuid === 'string' &&
  typeof row.isSidechain === 'boolean' &&
  'parentUuid' in row &&
  (isBoundary(row) || ((row.type === 'user' || row.type === 'assistant') && 'content' in fieldsOf(row.message)));

/** A row that is no message, such as a title. A session in which nothing was said has only these. */
export const isClaudeCodeSessionNote = (row: Fields): boolean =>
  typeof row.type === 'string' &&
  !('message' in row) &&
  ('parentUuid' in row ? 'isSidechain' in row : ['sessionId', 'leafUuid', 'snapshot'].some((name) => name in row));

const hasBoundaryShape = (row: Fields): boolean => row.type === 'system' && row.subtype === 'compact_boundary';

/** A rewind is written as a boundary that took no time, and keeps the rows that lead to where it goes. */
export const isRewind = (row: Fields): boolean =>
  hasBoundaryShape(row) && fieldsOf(row.compactMetadata).durationMs === 0 && preservedBy(row).isPrefix;

export const isBoundary = (row: Fields): boolean => hasBoundaryShape(row) && !isRewind(row);

/** It lists the old tool results that were cleared. */
export const isClearing = (row: Fields): boolean => row.type === 'system' && row.subtype === 'microcompact_boundary';

/** What the user types while the agent works is an attachment too. */
const isQueued = (row: Fields): boolean => fieldsOf(row.attachment).type === 'queued_command';

export const isAttached = (row: Fields): boolean => row.type === 'attachment' && !isQueued(row);

/** Whether it is no step of the conversation: a row that is no message, a note of the program's, or a command's echo. */
export const isAside = (row: Fields, item: Item | undefined): boolean =>
  item
    ? item.role === 'unknown' || row.isCompactSummary === true || /^<command-name>\/compact</.test(wholeText(item))
    : !isBoundary(row) && row.isApiErrorMessage !== true;

/** Other rows have a `message` too. */
function messageOf(row: Fields): { role: 'user' | 'assistant'; content: unknown } | undefined {
  const { type, message } = row;
  if (row.isVirtual === true || row.isApiErrorMessage === true) return undefined;
  if ((type === 'user' || type === 'assistant') && isFields(message)) return { role: type, content: message.content };
  const attachment = fieldsOf(type === 'attachment' && row.attachment);
  const content = isQueued(row) ? attachment.prompt : givenTextOf(attachment);
  return content ? { role: 'user', content } : undefined;
}

const unwrapped = (part: Part): Part => ({ ...part, written: withoutClaudeWrapper(part.text) });

/** `undefined` for a row that the model is not sent. The source is the message alone: the row has private paths. */
export function readClaudeCodeRow(row: Fields): Item | undefined {
  const source = messageOf(row);
  if (!source) return undefined;
  const parts = readContent(source.content);
  if (row.isCompactSummary === true) return asSummary({ role: 'user', parts: parts.map(unwrapped), source });
  const item: Item = { role: source.role, parts, source, time: momentOf(timeOf(row)) };
  const isNote = ({ kind, text }: Part): boolean =>
    kind === 'text' && (row.isMeta === true || isAttached(row) || NOT_TYPED.test(text));
  if (source.role === 'assistant' || !parts.some(isNote)) return item;
  const told = parts.map((part): Part => (isNote(part) ? { ...part, kind: 'other' } : part));
  return { ...item, role: parts.every(isNote) ? 'unknown' : 'user', parts: told };
}

/** A reply has a row for each of its blocks. */
export function joinReply(first: Item, next: Item): Item {
  const content = [first, next].flatMap(({ source }) => fieldsOf(source).content);
  return {
    role: 'assistant',
    parts: [...first.parts, ...next.parts],
    source: { role: 'assistant', content },
    time: first.time && { start: first.time.start, end: next.time?.end ?? first.time.end },
  };
}

const CLEARED = '[Old tool result content cleared]';

/** The same entry if it has none of those calls' results, or they are cleared already. */
export function withResultsCleared(entry: Entry, callIds: ReadonlySet<unknown>): Entry {
  const { role, content } = fieldsOf(entry.item.source);
  const blocks = listOf(content).map(fieldsOf);
  const isHit = (block: Fields): boolean => callIds.has(block.tool_use_id) && block.content !== CLEARED;
  if (!blocks.some(isHit)) return entry;
  const source = { role, content: blocks.map((block) => (isHit(block) ? { ...block, content: CLEARED } : block)) };
  return { ...entry, item: { ...entry.item, parts: readContent(source.content), source } };
}

/** The rows that a compaction kept: all of them, or in older versions the first and the last. */
export interface Preserved {
  readonly rowIds: readonly string[];
  readonly isRange: boolean;
  /** They come before the summary. */
  readonly isPrefix: boolean;
}

export function preservedBy(boundary: Fields): Preserved {
  const { preservedMessages: messages, preservedSegment: segment } = fieldsOf(boundary.compactMetadata);
  const { anchorUuid, uuids, headUuid, tailUuid } = fieldsOf(messages ?? segment);
  return {
    rowIds: (messages ? listOf(uuids) : [headUuid, tailUuid]).flatMap((id) => stringOf(id) ?? []),
    isRange: !messages,
    isPrefix: anchorUuid === boundary.uuid,
  };
}
