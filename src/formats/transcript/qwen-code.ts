// Follows a session of Qwen Code: a tree of rows by `parentUuid`, as Claude Code's is, with Gemini's contents in them.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../base/values.js';
import { holds, type Item } from '../../model/item.js';
import type { TokenUsage } from '../../model/observation.js';
import { readUsage } from '../read-usage.js';
import { Context, ROW_SIZE, sizeOf } from './context.js';
import { entriesOf, newSummary, readTurn, withSummary } from './gemini-turns.js';
import { RecentRows } from './recent-rows.js';
import { Session } from './session.js';
import {
  type CompactionStep,
  type Step,
  subagentId,
  type TranscriptFormat,
  type TranscriptReader,
  timeOf,
} from './steps.js';

export const QWEN_CODE: TranscriptFormat = {
  name: 'Qwen Code',
  recognises: (row) =>
    typeof row.uuid === 'string' &&
    'parentUuid' in row &&
    ('systemPayload' in row || Array.isArray(fieldsOf(row.message).parts)),
  open: () => new QwenTranscript(),
  folders: ({ QWEN_RUNTIME_DIR, QWEN_HOME }, home) => [`${QWEN_RUNTIME_DIR || QWEN_HOME || `${home}/.qwen`}/projects`],
  files: /\/(?:chats\/(?:archive\/)?[^/.]+|subagents\/[^/]+\/agent-[^/]+)\.jsonl$/,
};

const COMPRESSED = 1;
const TRIGGERS = new Map<unknown, CompactionStep['facts']['trigger']>([
  ['token_limit', 'token_threshold'],
  ['payload_overflow', 'context_overflow'],
  ['manual', 'manual'],
]);
/** The subtypes of what the agent sends in the user's name. */
const NOTES = new Set<unknown>(['notification', 'cron', 'goal_runtime']);

class QwenTranscript implements TranscriptReader {
  readonly #session = new Session('qwen_code');
  readonly #contexts = new RecentRows<Context | undefined>();
  #previous: Fields = {};
  /** The newest message, if that is a reply. */
  #reply: Item | undefined;
  /** Until there is a call, the agent's count is only its own estimate. */
  #isCounted = false;

  add(row: Fields): readonly Step[] {
    const { uuid, parentUuid, type, subtype } = row;
    if (typeof uuid !== 'string' || parentUuid === undefined) return [];
    const session = this.#session;
    session.id = row.isSidechain ? subagentId(row.sessionId, row.agentId) : String(row.sessionId);
    session.folder = stringOf(row.cwd);
    session.context = parentUuid === null ? Context.of([]) : this.#contexts.get(parentUuid);

    const isMessage = type !== 'system' && subtype !== 'realtime_message';
    const items = isMessage ? readTurn(row.message, timeOf(row), NOTES.has(subtype)) : [];
    if (subtype === 'chat_compression') this.#compact(row);
    else if (subtype === 'agent_bootstrap')
      session.context = Context.of(entriesOf(historyOf(fieldsOf(row.systemPayload).history)));
    else if (isMessage && type === 'assistant') this.#call(row, items[0]);
    else if (isMessage) {
      this.#reply = undefined;
      for (const item of items) session.add(item);
    }
    const size = items.reduce((sum, item) => sum + sizeOf(item), ROW_SIZE);
    this.#contexts.set(uuid, session.context, size);
    this.#previous = row;
    return this.#reply ? [] : session.take();
  }

  end(): readonly Step[] {
    return this.#session.take();
  }

  get context(): Context | undefined {
    return this.#session.context;
  }

  #call(row: Fields, output: Item | undefined): void {
    const { uuid, model, usageMetadata, isSidechain, agentRound, message } = row;
    // A sub-agent's reply has a row for its text and usage, and then one for each tool call.
    const isRest = isSidechain && agentRound === undefined && !usageMetadata;
    if (isRest && this.#reply) {
      const parts = [this.#reply.source, message].flatMap((content) => listOf(fieldsOf(content).parts));
      Object.assign(this.#reply, readTurn({ role: 'model', parts }, timeOf(row))[0]);
      return;
    }
    this.#reply = output ?? (isSidechain ? { role: 'assistant', parts: [], source: message } : undefined);
    const usage = usageOf(fieldsOf(usageMetadata));
    this.#isCounted ||= usage !== undefined;
    this.#session.call({ key: `qwen ${uuid}`, time: timeOf(row), output: this.#reply, model: stringOf(model), usage });
    this.#session.add(this.#reply);
  }

  #compact(row: Fields): void {
    const { info, compressedHistory } = fieldsOf(row.systemPayload);
    const { compressionStatus = COMPRESSED, triggerReason, originalTokenCount } = fieldsOf(info);
    if (compressionStatus !== COMPRESSED || !Array.isArray(compressedHistory)) return;
    const before = this.#session.context?.items ?? [];
    const history = historyOf(compressedHistory);
    const summary = newSummary(before, history);
    const after = triggerReason === 'manual' ? history : withUnsent(before, history);
    const event = fieldsOf(summary && fieldsOf(this.#previous.systemPayload).uiEvent);
    // The summariser's call is logged in the row before.
    const call = event['event.name'] === 'qwen-code.api_response' && !event.subagent_name ? event : {};
    const summarizerUsage = usageOf({
      promptTokenCount: call.input_token_count,
      candidatesTokenCount: call.output_token_count,
      cachedContentTokenCount: call.cached_content_token_count,
      thoughtsTokenCount: call.thoughts_token_count,
      totalTokenCount: call.total_token_count,
    });
    this.#session.compact(entriesOf(after), {
      key: `qwen ${row.uuid}`,
      time: timeOf(row),
      facts: { trigger: TRIGGERS.get(triggerReason), strategy: summary && 'summarize', summary, summarizerUsage },
      durationMs: numberOf(call.duration_ms),
      tokensBefore: this.#isCounted ? numberOf(originalTokenCount) : undefined,
    });
    this.#isCounted = false;
  }
}

/** What the agent puts back after a summary is in the user's name. */
const RESTORED =
  /^(?:Recently accessed file|The following files were recently accessed|Recent visual snapshots|<plan-mode-active>|<background-tasks>)/;

const historyOf = (contents: unknown): Item[] =>
  withSummary(
    listOf(contents).flatMap((content) => {
      const [first] = listOf(fieldsOf(content).parts);
      return readTurn(content, undefined, RESTORED.test(stringOf(fieldsOf(first).text) ?? ''));
    }),
  );

/** The prompt or the results that set it off were logged before it and are sent after it. Its row may lack them. */
function withUnsent(before: readonly Item[], history: readonly Item[]): Item[] {
  const newest = (items: readonly Item[]): Item[] =>
    items.slice(items.findLastIndex(({ role }) => role === 'assistant') + 1).filter(({ isNote }) => !isNote);
  const present = newest(history).filter((item) => !holds(item, 'summary'));
  return present.length > 0 ? [...history] : [...history, ...newest(before)];
}

/** Behind an API of OpenAI's shape, the output already has the thoughts, which only the total shows. */
function usageOf(counts: Fields): TokenUsage | undefined {
  const { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: total } = counts;
  if (!input) return undefined;
  return readUsage(Number(input) + Number(output) === total ? { ...counts, thoughtsTokenCount: 0 } : counts);
}
