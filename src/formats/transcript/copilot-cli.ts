// Follows the events of a GitHub Copilot CLI session, as its package describes them in session-events.schema.json.
// Sub-agents write to the same file. A rewind cuts the file, so it needs no reading.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../base/values.js';
import type { Item } from '../../model/item.js';
import { summaryPart } from '../parts.js';
import { readEnding } from '../read-ending.js';
import { readItem } from '../read-item.js';
import { readUsage } from '../read-usage.js';
import { Context, type Entry } from './context.js';
import { entryOf, Session } from './session.js';
import {
  type CompactionStep,
  momentOf,
  type Step,
  subagentId,
  type TranscriptFormat,
  type TranscriptReader,
  timeOf,
} from './steps.js';

export const COPILOT_CLI: TranscriptFormat = {
  name: 'Copilot CLI',
  recognises: ({ type, data }) => type === 'session.start' && 'copilotVersion' in fieldsOf(data),
  open: () => new CopilotTranscript(),
  folders: ({ COPILOT_HOME }, home) => [`${COPILOT_HOME || `${home}/.copilot`}/session-state`],
  // A session was once a file, and is now a folder that also holds the agent's scratch files.
  files: /\/session-state\/[^/]+(?:\/events)?\.jsonl$/,
};

const TRIGGERS = new Map<unknown, CompactionStep['facts']['trigger']>([
  ['threshold', 'token_threshold'],
  ['context_limit_retry', 'context_overflow'],
  ['manual', 'manual'],
  ['memory_pressure', 'custom'],
  ['model_switch', 'custom'],
]);

class CopilotTranscript implements TranscriptReader {
  readonly #main = new Conversation('copilot_cli');
  readonly #subagents = new Map<string, Conversation>();

  add(row: Fields): readonly Step[] {
    const data = fieldsOf(row.data);
    const conversation = this.#conversationOf(stringOf(row.agentId ?? data.parentToolCallId));
    if (!row.ephemeral) conversation.read(row, data);
    return conversation.take();
  }

  end(): readonly Step[] {
    return [this.#main, ...this.#subagents.values()].flatMap((conversation) => {
      conversation.endReply();
      return conversation.take();
    });
  }

  get context(): Context | undefined {
    return this.#main.context;
  }

  #conversationOf(agentId: string | undefined): Conversation {
    if (agentId === undefined) return this.#main;
    const { id, folder, framework } = this.#main;
    const subagent =
      this.#subagents.get(agentId) ??
      Object.assign(new Conversation(framework), { id: subagentId(id, agentId), folder });
    this.#subagents.set(agentId, subagent);
    return subagent;
  }
}

class Conversation extends Session {
  #prompts: string[] = [];
  /** The rows of the reply in hand. One with reasoning between its blocks has several. */
  #chunks: Fields[] = [];
  /** Newer versions write a call's usage just before its reply. */
  #usage: Fields = {};
  /** The agent works on while a summary is written, and keeps what it adds meanwhile. */
  #running: { readonly start: number | undefined; readonly added: Entry[] } | undefined;

  read(row: Fields, data: Fields): void {
    const { apiCallId } = fieldsOf(this.#chunks[0]?.data);
    const isSameReply = row.type === 'assistant.message' && apiCallId !== undefined && apiCallId === data.apiCallId;
    if (!isSameReply && row.type !== 'assistant.reasoning') this.endReply();
    switch (row.type) {
      case 'session.start':
      case 'session.resume':
        this.id = stringOf(data.sessionId) ?? this.id;
        this.folder = stringOf(fieldsOf(data.context).cwd) ?? this.folder;
        this.#running = undefined;
        break;
      case 'session.import_legacy':
        for (const message of listOf(fieldsOf(data.legacySession).chatMessages)) this.#append(row, fieldsOf(message));
        break;
      case 'session.context_cleared':
        [this.context, this.#prompts, this.#running] = [Context.of([]), [], undefined];
        break;
      case 'system.message':
        if (data.role === 'system') this.instructions = { ...this.instructions, systemPrompt: textsOf(data.content) };
        break;
      case 'skill.invoked':
        // The last skill is repeated after each summary.
        this.instructions = { ...this.instructions, attached: textsOf(data.content) };
        break;
      case 'user.message': {
        const isNote = (data.source ?? 'user') !== 'user' || data.isAutopilotContinuation === true;
        // The transformed text has the agent's reminders around the user's words.
        this.#append(row, { role: 'user', content: (isNote && data.transformedContent) || data.content }, isNote);
        this.#prompts.push(...textsOf(data.content));
        break;
      }
      case 'system.notification':
      case 'skill.context_delivered':
      case 'session.mode_notice_delivered':
        if (data.content) this.#append(row, { role: 'user', content: data.content }, true);
        break;
      case 'session.usage_record':
        this.#usage = fieldsOf(data.usage);
        break;
      case 'assistant.message':
        this.#chunks.push(row);
        break;
      case 'tool.execution_complete': {
        const content = data.success ? fieldsOf(data.result).content : fieldsOf(data.error).message;
        if (!data.isUserRequested) this.#append(row, { role: 'tool', tool_call_id: data.toolCallId, content });
        break;
      }
      case 'session.error': {
        const error = { status: numberOf(data.statusCode), message: stringOf(data.message) ?? '' };
        if (error.status) this.call({ ...originOf(row), output: undefined, error });
        break;
      }
      case 'session.compaction_start':
        this.#running = { start: timeOf(row), added: [] };
        break;
      case 'session.compaction_complete':
        if (data.success) this.#summarise(row, data);
        this.#running = undefined;
        break;
      case 'session.truncation':
        this.#truncate(row, data);
    }
  }

  endReply(): void {
    const [first] = this.#chunks;
    if (!first) return;
    const chunks = this.#chunks.splice(0).map(({ data }) => fieldsOf(data));
    const { model, apiCallId, outputTokens }: Fields = Object.assign({}, ...chunks);
    const content = chunks.flatMap((chunk) => [
      ...textsOf(chunk.reasoningText).map((text) => ({ type: 'reasoning', text })),
      ...textsOf(chunk.content).map((text) => ({ type: 'text', text })),
    ]);
    const calls = chunks
      .flatMap(({ toolRequests }) => listOf(toolRequests).map(fieldsOf))
      .map((call) => ({ id: call.toolCallId, name: call.name, arguments: call.arguments }));
    const usage = this.#usage.apiCallId === apiCallId ? this.#usage : {};
    this.#usage = {};
    // Older versions leave out a sub-agent's prompt.
    if (this.context?.length === 0) this.context = undefined;
    const output = itemOf(first, { role: 'assistant', content, tool_calls: calls });
    this.call({
      ...originOf(first),
      output,
      model: stringOf(model ?? usage.model),
      usage: usageOf({ outputTokens, ...usage }),
      ending: readEnding(usage.finishReason),
    });
    this.#keep(output);
  }

  #append(row: Fields, message: Fields, isNote = false): void {
    this.#keep(itemOf(row, message, isNote));
  }

  #keep(item: Item | undefined): void {
    this.add(item);
    if (item) this.#running?.added.push(entryOf(item));
  }

  #summarise(row: Fields, data: Fields): void {
    const { start, added = [] } = this.#running ?? {};
    const [written] = textsOf(data.summaryContent);
    const text = [...repeated(this.#prompts), written].join('\n\n');
    const parts = [{ ...summaryPart(text), written }];
    const summary: Item | undefined = written
      ? { role: 'user', parts, source: { role: 'user', content: text } }
      : undefined;
    const origin = originOf(row);
    this.compact(summary && [entryOf(summary), ...this.#withTheirCall(added)], {
      ...origin,
      durationMs: start && origin.time && origin.time - start,
      tokensBefore: numberOf(data.preCompactionTokens),
      facts: {
        trigger: TRIGGERS.get(data.trigger),
        strategy: 'summarize',
        summary,
        summarizerUsage: usageOf(fieldsOf(data.compactionTokensUsed)),
      },
    });
  }

  /** Where the kept messages begin with a result, the reply that asked for it is kept too. */
  #withTheirCall(added: Entry[]): Entry[] {
    if (added[0]?.item.role !== 'tool') return added;
    const earlier = this.context?.entries.slice(0, -added.length) ?? [];
    return [...earlier.slice(earlier.findLastIndex(({ item }) => item.role !== 'tool')), ...added];
  }

  /** The file has only counts. The oldest replies and results go first. If that is not enough, the rest is unknown. */
  #truncate(row: Fields, data: Fields): void {
    const entries = this.context?.entries;
    const told = numberOf(data.messagesRemovedDuringTruncation) ?? 0;
    // Each prompt starts from the whole history, and cuts again what was cut before. The count has the system prompt.
    const left = (numberOf(data.postTruncationMessagesLength) ?? 1) - 1;
    const count = entries ? Math.min(told, entries.length - left) : told;
    if (count <= 0) return;
    const gone = new Set(entries?.filter(({ item }) => item.role !== 'user').slice(0, count));
    this.compact(gone.size === count ? entries?.filter((entry) => !gone.has(entry)) : undefined, {
      ...originOf(row),
      tokensBefore: count === told ? numberOf(data.preTruncationTokensInMessages) : undefined,
      facts: { trigger: 'token_threshold', strategy: 'truncate' },
    });
  }
}

const originOf = (row: Fields) => ({ key: `copilot ${row.id} ${row.timestamp}`, time: timeOf(row) });

const textsOf = (value: unknown): string[] => (typeof value === 'string' && value !== '' ? [value] : []);

function itemOf(row: Fields, message: Fields, isNote = false): Item | undefined {
  const item = readItem(message);
  return item && { ...item, isNote, time: momentOf(timeOf(row)) };
}

function usageOf(usage: Fields) {
  const { inputTokens, outputTokens, cacheDetailsReported, cachedInput, cacheWriteTokens, copilotUsage } = usage;
  if (cacheDetailsReported === false) return readUsage({ inputTokens, outputTokens });
  // Some versions write 0 for cache writes that were billed. Older ones call the reads `cachedInput`.
  const billed = listOf(fieldsOf(copilotUsage).tokenDetails).map(fieldsOf);
  const written = billed.find(({ tokenType }) => tokenType === 'cache_write')?.tokenCount ?? cacheWriteTokens;
  return readUsage({ cacheReadTokens: cachedInput, ...usage, cacheWriteTokens: written });
}

/** How many of the prompts Copilot repeats beside a summary, and in how many characters. Alike in 1.0.10 and 1.0.102. */
const REPEATED = { all: [20, 30_000], newest: [16, 24_000], oldest: [3, 6000] } as const;

/** The file lacks the message that holds the summary. Without the prompts in it, they would all be reported as lost. */
function repeated(prompts: readonly string[]): string[] {
  const all = firstWithin(prompts, REPEATED.all);
  if (all.length === prompts.length) return all;
  const newest = firstWithin(prompts.toReversed(), REPEATED.newest).reverse();
  return [...firstWithin(prompts.slice(0, -newest.length), REPEATED.oldest), ...newest];
}

/** If even the first is too long, it is cut. */
function firstWithin(texts: readonly string[], [count, length]: readonly [number, number]): string[] {
  const taken = texts.slice(0, count);
  while (taken.length > 1 && taken.join('').length > length) taken.pop();
  return taken.map((text) => text.slice(0, length));
}
