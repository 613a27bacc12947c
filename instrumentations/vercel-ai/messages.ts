// The SDK's list of messages, without a look at their text.

import { compactionIn, type Fields, fieldsOf, isFields, listOf } from '../../src/observer/index.js';

export type Messages = readonly unknown[];

/** A message, its content, a part, a tool's output, and the value of that. */
const SNAPSHOT_DEPTH = 5;

const partsOf = (message: unknown): readonly unknown[] => listOf(fieldsOf(message).content);

export const holdsCompaction = (message: unknown): boolean => partsOf(message).some(compactionIn);

/** A provider ignores all that precedes its last compaction. */
export function fromLastCompaction(messages: Messages): Messages {
  const index = messages.findLastIndex(holdsCompaction);
  if (index < 0) return messages;
  const parts = partsOf(messages[index]);
  const content = parts.slice(parts.findLastIndex(compactionIn));
  return [{ ...fieldsOf(messages[index]), content }, ...messages.slice(index + 1)];
}

function isLocalApproval(part: unknown): boolean {
  const { type, providerExecuted } = fieldsOf(part);
  return type === 'tool-approval-request' || (type === 'tool-approval-response' && !providerExecuted);
}

/** The list as the SDK sends it: approvals stay behind, and neighbouring tool messages become one. */
export function asSent(messages: Messages): Messages {
  const sent: Fields[] = [];
  for (let message of messages as readonly Fields[]) {
    if (partsOf(message).some(isLocalApproval))
      message = { ...message, content: partsOf(message).filter((part) => !isLocalApproval(part)) };
    if (message.role !== 'tool') sent.push(message);
    else if (sent.at(-1)?.role === 'tool')
      sent.push({ ...message, content: [...partsOf(sent.pop()), ...partsOf(message)] });
    else if (partsOf(message).length > 0) sent.push(message);
  }
  return fromLastCompaction(sent);
}

const isPlain = (value: unknown): value is Fields => isFields(value) && value.constructor?.name === 'Object';

/** Copies a message's containers and shares its strings, so that it outlasts an edit in place. */
export function snapshot(value: unknown, depth = SNAPSHOT_DEPTH): unknown {
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((entry) => snapshot(entry, depth - 1));
  if (!isPlain(value)) return value;
  const copy = { ...value };
  for (const key in copy) copy[key] = snapshot(copy[key], depth - 1);
  return copy;
}

/** Whether a message still holds all that its snapshot does. Provider options, such as cache marks, are no content. */
export function isIntact(old: unknown, current: unknown, depth = SNAPSHOT_DEPTH): boolean {
  if (Object.is(old, current)) return true;
  if (depth === 0) return false;
  if (Array.isArray(old)) return old.every((entry, index) => isIntact(entry, listOf(current)[index], depth - 1));
  if (!isPlain(old) || !isFields(current)) return false;
  return Object.keys(old).every((key) => key === 'providerOptions' || isIntact(old[key], current[key], depth - 1));
}

/** Whether all the snapshots are still there, in order, whatever was put between them. */
export function keepsAll(before: Messages, after: Messages): boolean {
  let found = 0;
  for (const message of after) if (found < before.length && isIntact(before[found], message)) found++;
  return found === before.length;
}
