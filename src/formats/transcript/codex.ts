// Follows a rollout of Codex: a header, then the items of the Responses API as they entered its history, among events.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../base/values.js';
import { asSummary, holds, type Item, itemType, wholeText } from '../../model/item.js';
import type { TokenUsage } from '../../model/observation.js';
import { withoutInjected } from '../injected.js';
import { readItem } from '../read-item.js';
import { readUsage } from '../read-usage.js';
import { Context } from './context.js';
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

export const CODEX: TranscriptFormat = {
  name: 'Codex',
  recognises: ({ type, payload, record_type }) =>
    (type === 'session_meta' && 'originator' in fieldsOf(payload)) || record_type === 'state',
  open: () => new CodexTranscript(),
  folders: ({ CODEX_HOME }, home) =>
    ['sessions', 'archived_sessions'].map((name) => `${CODEX_HOME || `${home}/.codex`}/${name}`),
  files: /\/rollout-[^/]*\.jsonl(?:\.gz)?$/,
};

const SUMMARY_HEADING = /^Another language model started to solve this problem[^\n]*\n/;
const INSTRUCTIONS_FILE = /^(?:# AGENTS\.md instructions|<user_instructions>)/;
/** Codex keeps 20,000 tokens of the user's messages, at four bytes each. */
const MAX_KEPT_LENGTH = 80_000;

/** Its usage is written before its reply in some versions, and after its tools' results in others. */
interface Call {
  /** As it was before the reply. */
  readonly context: Context | undefined;
  readonly reply: Item[];
  key: string;
  time?: number | undefined;
  counts?: Fields;
  replyId?: string | undefined;
  /** The model's next item is another call's. */
  isOver?: boolean;
  /** Newer versions mark the summariser's reply. */
  isMarked?: boolean;
}

class CodexTranscript implements TranscriptReader {
  readonly #session = new Session('codex');
  #header: Fields | undefined;
  #model: string | undefined;
  #call: Call | undefined;
  #turn: string | undefined;
  #turnOfLastCall: string | undefined;
  /** A fork's copies have new times. So keys are made of the turn's id, or else the session's, and the running total. */
  #scope = '';
  #count = 0;
  #total = '';
  /** The input and output of the last call. */
  #size: number | undefined;
  /** How many entries the last compaction left. */
  #kept = 0;
  /** A compaction waits for what follows it. */
  #waiting: CompactionStep | undefined;

  get context(): Context | undefined {
    return this.#session.context;
  }

  add(row: Fields): readonly Step[] {
    const payload = fieldsOf(row.payload ?? row);
    // The first versions wrote the header and the items bare.
    const kind = row.payload ? row.type : row.type ? 'response_item' : row.id && 'session_meta';
    const type = kind === 'event_msg' ? payload.type : kind;
    const time = timeOf(row);
    if (type === 'session_meta') this.#begin(payload, row.ordinal);
    else if (type === 'response_item') this.#addItem(itemOf(payload, time), time, fieldsOf(row.metadata));
    else if (type === 'turn_context' || type === 'task_started') this.#setTurn(payload);
    else if (type === 'token_usage_record') this.#addUsage(payload.usage, payload.thread_token_usage, time, payload);
    else if (type === 'token_count') this.#addTokenCount(fieldsOf(payload.info), time);
    else if (type === 'compacted') this.#compact(payload, time);
    else if (type === 'thread_rolled_back') this.#rollBack(numberOf(payload.num_turns));
    // A sub-agent may begin with a copy of its parent's rows.
    const isInherited = Number(row.ordinal) < Number(this.#header?.subagent_history_start_ordinal);
    if (isInherited || type === 'task_complete' || type === 'turn_aborted') this.#endCall();
    const steps = this.#session.take();
    return isInherited ? [] : this.#released(steps, type);
  }

  /** Half a call waits for the next import. Bare rows have no time, and never any usage. */
  end(): readonly Step[] {
    const call = this.#call;
    if (call?.reply.length && (call.counts || call.time === undefined)) this.#endCall();
    return [this.#waiting ?? [], this.#session.take()].flat();
  }

  /** `/compact` is a turn of its own, which ends with no prompt and no reply. */
  #released(steps: Step[], type: unknown): Step[] {
    const waiting = this.#waiting;
    if (waiting && steps.length === 0 && type !== 'response_item' && type !== 'task_complete') return [];
    const last = steps.at(-1);
    this.#waiting = last?.type === 'compaction' ? last : undefined;
    const trigger = waiting?.facts.trigger ?? (type === 'task_complete' ? 'manual' : undefined);
    const released = waiting ? [{ ...waiting, facts: { ...waiting.facts, trigger } }, ...steps] : steps;
    return this.#waiting ? released.slice(0, -1) : released;
  }

  #begin(header: Fields, ordinal: unknown): void {
    this.#scope = this.#turn ?? String(header.id);
    if (ordinal === 0) this.#session.context = Context.of([]);
    // A later header is that of a session which this one was forked from.
    if (this.#header) return;
    this.#header = header;
    const spawn = fieldsOf(fieldsOf(fieldsOf(header.source).subagent).thread_spawn);
    const parent = stringOf(header.parent_thread_id ?? spawn.parent_thread_id);
    this.#session.id = parent ? subagentId(parent, header.id) : String(header.id);
    this.#session.folder = stringOf(header.cwd);
    // Its history begins in another file.
    if (header.history_base) this.#session.context = undefined;
  }

  #setTurn({ turn_id: id, model }: Fields): void {
    const isNew = typeof id === 'string' && id !== this.#turn;
    if (isNew || (model && model !== this.#model)) this.#endCall();
    if (isNew) [this.#turn, this.#scope, this.#count] = [id, id, 0];
    this.#model = stringOf(model) ?? this.#model;
  }

  #addItem(item: Item | undefined, time: number | undefined, metadata: Fields): void {
    if (!item) return;
    if (item.role === 'assistant' && !holds(item, 'summary')) {
      if (this.#call?.isOver) this.#endCall();
      const call = this.#openCall();
      call.reply.push(item);
      call.time = time;
      call.isMarked = metadata.compaction_output === true;
    } else if (this.#call) this.#call.isOver = true;
    this.#session.add(item);
  }

  #openCall(): Call {
    this.#call ??= { context: this.context, reply: [], key: `${this.#scope} call ${this.#count++}` };
    return this.#call;
  }

  /** It is written again for each change of the rate limits, with no input for an estimate, and after a record. */
  #addTokenCount({ last_token_usage: counts, total_token_usage: total }: Fields, time: number | undefined): void {
    if (total && totalOf(total) !== this.#total && fieldsOf(counts).input_tokens && !this.#call?.replyId)
      this.#addUsage(counts, total, time);
    if (total) this.#total = totalOf(total);
  }

  #addUsage(counts: unknown, total: unknown, time: number | undefined, record?: Fields): void {
    if (record ? this.#call?.replyId : this.#call?.counts) this.#endCall();
    const call = this.#openCall();
    call.key = `${this.#scope} ${totalOf(total)}`;
    call.counts = fieldsOf(counts);
    call.replyId = stringOf(record?.response_id);
    call.time ??= time;
    call.isOver = call.reply.length > 0;
  }

  #endCall(): void {
    const call = this.#call;
    this.#call = undefined;
    // Where usage is reported, a reply with none was interrupted, or is Codex's own.
    if (!call || call.isMarked || (!call.counts && this.#total)) return;
    const { reply, counts, time, isOver, isMarked, ...told } = call;
    const provider = stringOf(this.#header?.model_provider);
    this.#session.call({ ...told, time, output: reply, model: this.#model, provider, usage: usageOf(counts) });
    this.#size = numberOf(counts?.total_tokens);
    this.#turnOfLastCall = this.#turn;
  }

  #compact(row: Fields, time: number | undefined): void {
    const message = stringOf(row.message) ?? '';
    const summarizer = this.#call && isSummarizer(this.#call, message) ? this.#call : undefined;
    if (summarizer) [this.#call, this.#session.context] = [undefined, summarizer.context];
    this.#endCall();
    const isMidTurn = this.#turn !== undefined && this.#turn === this.#turnOfLastCall;
    const written = message ? summaryOf(itemOf({ role: 'user', content: message })) : undefined;
    const left = Array.isArray(row.replacement_history)
      ? row.replacement_history.flatMap((each) => itemOf(fieldsOf(each)) ?? [])
      : written && rebuilt(this.context, written);
    const summary = left?.findLast((item) => holds(item, 'summary')) ?? written;
    const kept = new Set(left?.map(wholeText));
    const resent = this.context?.items.filter(isResent).map(wholeText) ?? [];
    const systemPrompt = stringOf(fieldsOf(this.#header?.base_instructions).text) ?? '';
    this.#session.instructions = { systemPrompt: [systemPrompt], attached: resent.filter((text) => !kept.has(text)) };
    this.#session.compact(
      left?.map((item) => entryOf(item)),
      {
        key: stringOf(row.window_id) ?? `${this.#scope} compaction ${this.#count++} ${this.#total}`,
        time,
        tokensBefore: this.#size,
        facts: {
          trigger: summary && isMidTurn ? 'token_threshold' : undefined,
          strategy: summary && 'summarize',
          summary,
          summarizerUsage: usageOf(summarizer?.counts),
        },
      },
    );
    [this.#size, this.#kept] = [undefined, left?.length ?? 0];
  }

  /** What is left of a turn that was compacted, the file does not say. */
  #rollBack(turns: number | undefined): void {
    if (!turns) return;
    this.#endCall();
    const prompts = this.context?.items.flatMap((item, index) => (isTyped(item) ? index : []));
    const cut = prompts?.at(-Math.min(turns, prompts.length));
    this.#session.context = cut !== undefined && cut >= this.#kept ? this.context?.upTo(cut) : undefined;
    this.#size = undefined;
  }
}

const isTyped = (item: Item): boolean => itemType(item) === 'user_message';

/** Codex writes its settings and AGENTS.md anew after a compaction: between turns, only with the next prompt. */
const isResent = ({ role, parts }: Item): boolean =>
  parts.some(({ text }) =>
    role === 'instruction' ? text.startsWith('<') : role === 'user' && INSTRUCTIONS_FILE.test(text),
  );

const totalOf = (total: unknown): string => `${fieldsOf(total).input_tokens} ${fieldsOf(total).output_tokens}`;

const usageOf = (counts: Fields = {}): TokenUsage | undefined =>
  readUsage({
    ...counts,
    cacheReadTokens: counts.cached_input_tokens,
    cacheWriteTokens: counts.cache_write_input_tokens,
  });

/** A local summariser's reply is written like any other. A remote one leaves only its usage, if that. */
const isSummarizer = ({ reply, isMarked }: Call, message: string): boolean =>
  isMarked ||
  reply.length === 0 ||
  reply.some((item) => holds(item, 'text') && message.replace(SUMMARY_HEADING, '') === wholeText(item));

function itemOf(source: Fields, time?: number): Item | undefined {
  // A snapshot of the working tree is for undo, and is never sent.
  if (source.type === 'ghost_snapshot') return undefined;
  const isEncrypted = source.type === 'compaction_summary' || source.type === 'context_compaction';
  const read = readItem(isEncrypted ? { ...source, type: 'compaction' } : source);
  const item = read && { ...read, time: momentOf(time) };
  if (item?.role !== 'user') return item;
  if (SUMMARY_HEADING.test(wholeText(item))) return summaryOf(item);
  // Newer versions label each part with its source.
  const kinds = listOf(fieldsOf(source.internal_chat_message_metadata_passthrough).content_item_kinds);
  const isNote = item.parts.every(
    ({ kind, text }, index) =>
      kind === 'text' && (!withoutInjected(text) || /^(?!user\.)\w+\./.test(stringOf(kinds[index]) ?? '')),
  );
  return isNote ? { ...item, isNote } : item;
}

const summaryOf = (item: Item | undefined): Item | undefined =>
  item &&
  asSummary({
    ...item,
    parts: item.parts.map((part) => ({ ...part, written: part.text.replace(SUMMARY_HEADING, '') })),
  });

/** Old versions wrote only the summary. They kept the opening notes and the user's messages, and cut those that did not fit. */
function rebuilt(before: Context | undefined, summary: Item): Item[] | undefined {
  const items = before?.items ?? [];
  const typed = items.filter(isTyped);
  if (!typed[0] || typed.map(wholeText).join('').length > MAX_KEPT_LENGTH) return undefined;
  return [...items.slice(0, items.indexOf(typed[0])), ...typed, summary];
}
