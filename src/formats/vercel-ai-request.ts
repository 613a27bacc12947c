// What the `ai` package asks of a model: its messages, and the options for its provider.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../base/values.js';
import type { ModelRequest, Origin } from '../model/observation.js';
import { readEdits } from './anthropic-edits.js';
import { historyOf } from './history.js';
import { compactionStrategyIn, type Edit, summarizing } from './provider-edits.js';
import { readItem } from './read-item.js';
import { asItIsNow } from './snapshot.js';
import { compactionIn } from './vercel-ai.js';
import { toolNames } from './wire/wire-format.js';

export type Messages = readonly unknown[];

const partsOf = (message: unknown): readonly unknown[] => listOf(fieldsOf(message).content);
const holdsCompaction = (message: unknown): boolean => partsOf(message).some(compactionIn);

/** `messages` are those that `prepareStep` left, if any, since the SDK's prompt holds files in another shape. */
export function readModelRequest({ prompt, providerOptions, tools }: Fields, messages?: Messages): ModelRequest {
  const onServer = serverHistoryOf(providerOptions);
  const context = messages ? asSent(messages) : fromLastCompaction(listOf(prompt));
  const inHistory = onServer ? 0 : leadingInstructions(context).length;
  const instructions = leadingInstructions(listOf(prompt));
  return {
    ...onServer,
    history: onServer ? undefined : historyOf(asItIsNow(context)),
    instructions: instructions.slice(0, instructions.length - inHistory),
    tools: toolNames(listOf(tools)),
    summary: holdsCompaction(context[0]) ? readItem(context[0]) : undefined,
  };
}

function leadingInstructions(messages: Messages): unknown[] {
  const end = messages.findIndex((message) => fieldsOf(message).role !== 'system');
  return messages.slice(0, end < 0 ? undefined : end).map((message) => fieldsOf(message).content);
}

/** A provider ignores all that precedes its last compaction. */
function fromLastCompaction(messages: Messages): Messages {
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

const approvalIdsIn = (messages: Messages, type: string): unknown[] =>
  messages.flatMap(partsOf).flatMap((part) => (fieldsOf(part).type === type ? [fieldsOf(part).approvalId] : []));

/** Whether an approval has outlived its request. Only the SDK pairs the local ones, so the items that are sent cannot show it. */
export function orphansApproval(before: Messages, after: Messages): boolean {
  const asked = new Set(approvalIdsIn(after, 'tool-approval-request'));
  const orphans = approvalIdsIn(after, 'tool-approval-response').filter((id) => !asked.has(id));
  return orphans.length > 0 && approvalIdsIn(before, 'tool-approval-request').some((id) => orphans.includes(id));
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

/** Providers go by names that users choose, such as `azure`, so a field is looked for under each. */
export const providerField = (byProvider: unknown, name: string): unknown =>
  Object.values(fieldsOf(byProvider))
    .map((fields) => fieldsOf(fields)[name])
    .find(Boolean);

/** Where the server holds the history, so that a request has only what is new. */
export function serverHistoryOf(providerOptions: unknown): Origin | undefined {
  const id = stringOf(providerField(providerOptions, 'conversation'));
  const follows = stringOf(
    providerField(providerOptions, 'previousResponseId') ??
      providerField(providerOptions, 'previousInteractionId') ??
      fieldsOf(providerField(providerOptions, 'thread')).previousMessageId,
  );
  return id || follows ? { conversation: id ? { id } : undefined, follows } : undefined;
}

/** Middleware may ask for more, where we do not see it. */
export function editsAllowedIn({ providerOptions }: Fields): Edit[] {
  const isRequested =
    providerField(providerOptions, 'compactionTrigger') === true ||
    fieldsOf(providerField(providerOptions, 'compaction')).type === 'summarize';
  if (isRequested) return summarizing({ trigger: 'manual' });
  const management = providerField(providerOptions, 'contextManagement');
  const ofOpenAI = compactionStrategyIn(management);
  return ofOpenAI
    ? summarizing({ trigger: 'token_threshold', tokenThreshold: numberOf(ofOpenAI.compactThreshold) })
    : readEdits(fieldsOf(management).edits);
}
