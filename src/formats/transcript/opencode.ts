// Reads the one document that `opencode export` prints: a session, and its messages in order, each with its parts.
// It agrees with `toModelMessages` and `filterCompacted` in opencode's message-v2.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../base/values.js';
import { asSummary } from '../../model/item.js';
import { readEnding } from '../read-ending.js';
import { readItem } from '../read-item.js';
import { readUsage } from '../read-usage.js';
import type { Entry } from './context.js';
import { entryOf, Session } from './session.js';
import { momentOf, type Step, subagentId, type TranscriptFormat, type TranscriptReader } from './steps.js';

const isExport = ({ info, messages }: Fields): boolean =>
  Array.isArray(messages) && /^ses_/.test(stringOf(fieldsOf(info).id) ?? '');

export const OPENCODE: TranscriptFormat = {
  name: 'opencode',
  recognises: isExport,
  open: () => new OpencodeExport(),
  // Its own store is a database.
  folders: () => [],
};

// What the model is sent in place of a compaction part, a pruned result and a result that never came.
const QUESTION = 'What did we do so far?';
const CLEARED = '[Old tool result content cleared]';
const INTERRUPTED = '[Tool execution was interrupted]';

interface Message {
  readonly info: Fields;
  readonly parts: readonly Fields[];
  readonly created: number | undefined;
  readonly completed: number | undefined;
}

class OpencodeExport implements TranscriptReader {
  readonly #session = new Session('opencode');
  /** In the order of the file, which is also that of a kept tail. */
  #all: Entry[] = [];
  /** Where each message begins in `#all`. */
  readonly #starts = new Map<unknown, number>();
  /** The results that will be pruned. An export keeps their text, beside the time at which the model lost it. */
  #prunes: { readonly time: number; readonly entry: Entry; readonly cleared: Entry }[] = [];
  /** The input and output of the last call, which is the size that opencode goes by. */
  #tokens: number | undefined;
  /** `export --sanitize` replaces every text. */
  #isRedacted = false;

  add(row: Fields): readonly Step[] {
    if (!isExport(row)) return [];
    const session = this.#session;
    const { id, parentID, directory, title, revert } = fieldsOf(row.info);
    this.#isRedacted = String(title).startsWith('[redacted:');
    session.id = parentID ? subagentId(parentID, id) : String(id);
    if (this.#isRedacted) session.context = undefined;
    else session.folder = stringOf(directory);

    const messages = listOf(row.messages).map(messageOf);
    let [resumption, reverted]: [Message?, Pick<Session, 'context'>?] = [];
    for (const [index, message] of messages.entries()) {
      const { info, created = 0 } = message;
      if (message === resumption) continue;
      this.#prune(created);
      this.#starts.set(info.id, this.#all.length);
      if (info.id === fieldsOf(revert).messageID) reverted = { context: session.context };
      if (info.role === 'user') this.#append(userEntries(message));
      else if (info.summary !== true) this.#reply(message);
      else resumption = this.#summarise(message, messages, messages[index + 1]);
    }
    this.#prune(Number.POSITIVE_INFINITY);
    // What was undone stays in the export until the next prompt.
    if (reverted) session.context = reverted.context;
    return session.take();
  }

  end(): readonly Step[] {
    return [];
  }

  get context() {
    return this.#session.context;
  }

  #append(entries: readonly Entry[]): void {
    this.#all.push(...entries);
    for (const entry of entries) this.#session.context = this.#session.context?.with(entry);
  }

  #reply({ info, parts, created, completed }: Message): void {
    const { name, data } = fieldsOf(info.error);
    const { message, statusCode } = fieldsOf(data);
    const steps = stepsOf(parts);
    for (const [index, step] of steps.entries()) {
      const finish = step.find(({ type }) => type === 'step-finish');
      const tools = step.filter(({ type }) => type === 'tool');
      const content = step.flatMap(({ type, text }) => (type === 'text' || type === 'reasoning' ? { type, text } : []));
      const calls = tools.map(({ callID, tool, state }) => ({ id: callID, name: tool, input: fieldsOf(state).input }));
      const reply =
        content.length + calls.length > 0 ? entriesOf({ role: 'assistant', content, tool_calls: calls }, created) : [];
      const hasFailed = !finish && name !== undefined && index === steps.length - 1;
      // With neither, it is still being written, or is a command that the user ran.
      if (finish || hasFailed) {
        const usage = usageOf(finish?.tokens);
        this.#tokens = usage?.inputTokens ? usage.inputTokens + (usage.outputTokens ?? 0) : this.#tokens;
        this.#session.call({
          // A fork has new ids, and the same times.
          key: `opencode ${created} ${index} ${usage?.inputTokens} ${usage?.outputTokens}`,
          time: completed ?? created,
          output: this.#isRedacted ? undefined : reply[0]?.item,
          model: stringOf(info.modelID),
          provider: stringOf(info.providerID),
          usage,
          ending: readEnding(finish?.reason),
          error: hasFailed ? { status: numberOf(statusCode), message: stringOf(message) ?? String(name) } : undefined,
        });
      }
      if (name === undefined || name === 'MessageAbortedError')
        this.#append([...reply, ...tools.flatMap((tool) => this.#resultOf(tool, created))]);
    }
  }

  #resultOf({ callID, state }: Fields, created: number | undefined): Entry[] {
    const { output, error, time } = fieldsOf(state);
    const result = (content: unknown) => entriesOf({ role: 'tool', tool_call_id: callID, content }, created);
    const [[entry], [cleared]] = [result(output ?? error ?? INTERRUPTED), result(CLEARED)];
    const prunedAt = numberOf(fieldsOf(time).compacted);
    if (entry && cleared && prunedAt) this.#prunes.push({ time: prunedAt, entry, cleared });
    return entry ? [entry] : [];
  }

  /** The results that were cleared between two messages are one compaction. */
  #prune(until: number): void {
    const due = this.#prunes.filter(({ time }) => time <= until);
    if (due.length === 0) return;
    this.#prunes = this.#prunes.filter(({ time }) => time > until);
    const cleared = new Map(due.map(({ entry, cleared }) => [entry, cleared]));
    const clear = (entry: Entry): Entry => cleared.get(entry) ?? entry;
    const time = Math.min(...due.map((each) => each.time));
    this.#all = this.#all.map(clear);
    this.#compact(this.context?.entries.map(clear), {
      key: `opencode prune ${time} ${due[0]?.entry.item.parts[0]?.id}`,
      time,
      facts: { strategy: 'prune' },
    });
  }

  /** Gives `next`, if opencode wrote it to resume the turn: a note, or the prompt that overflowed once more. */
  #summarise(message: Message, messages: readonly Message[], next: Message | undefined): Message | undefined {
    const { info, parts, created, completed } = message;
    if (info.error || completed === undefined) return undefined;
    // The first versions wrote a summary with no request for it.
    const request = messages.find((each) => each.info.id === info.parentID);
    const { auto, overflow, tail_start_id } = request?.parts.find(({ type }) => type === 'compaction') ?? {};
    if (auto !== undefined && !info.finish) return undefined;
    const content = parts.flatMap(({ type, text }) => (type === 'text' ? { type, text } : []));
    const written = entriesOf({ role: 'assistant', content }, completed).map(({ item }) => entryOf(asSummary(item)));
    const askedAt = (auto === undefined ? undefined : this.#starts.get(info.parentID)) ?? this.#all.length;
    const tail = this.#all.slice(this.#starts.get(tail_start_id) ?? askedAt, askedAt);
    const resumes = auto && next?.info.role === 'user' && (overflow || next.parts.every((part) => part.synthetic));
    const resumed = resumes ? userEntries(next) : [];
    const left = [...this.#all.slice(askedAt), ...written, ...tail, ...resumed];
    this.#all.push(...written);
    if (resumes) this.#starts.set(next.info.id, this.#all.length);
    this.#all.push(...resumed);
    this.#compact(this.#isRedacted ? undefined : left, {
      key: `opencode summary ${created} ${completed}`,
      time: completed,
      durationMs: created === undefined ? undefined : completed - created,
      facts: {
        trigger: overflow ? 'context_overflow' : auto ? 'token_threshold' : auto === false ? 'manual' : undefined,
        strategy: 'summarize',
        summary: this.#isRedacted ? undefined : written[0]?.item,
        summarizerUsage: usageOf(info.tokens),
      },
    });
    return resumes ? next : undefined;
  }

  #compact(...[left, told]: Parameters<Session['compact']>): void {
    this.#session.compact(left, { ...told, tokensBefore: this.#tokens });
    this.#tokens = undefined;
  }
}

function messageOf(message: unknown): Message {
  const info = fieldsOf(fieldsOf(message).info);
  const { created, completed } = fieldsOf(info.time);
  const parts = listOf(fieldsOf(message).parts).map(fieldsOf);
  return { info, parts, created: numberOf(created), completed: numberOf(completed) };
}

function entriesOf(message: Fields, time: number | undefined, isNote?: true): Entry[] {
  const item = readItem(message);
  return item ? [entryOf({ ...item, isNote, time: momentOf(time) })] : [];
}

/** What opencode added to a prompt, such as the text of a mentioned file, is a note of its own. */
function userEntries({ parts, created }: Message): Entry[] {
  const [typed, added]: [Fields[], Fields[]] = [[], []];
  for (const { type, text, synthetic, ignored, mime, url } of parts) {
    if (type === 'text' && text && !ignored) (synthetic ? added : typed).push({ type, text });
    else if (type === 'compaction') added.push({ type: 'text', text: QUESTION });
    else if (type === 'file' && mime !== 'text/plain' && mime !== 'application/x-directory') typed.push({ type, url });
  }
  const of = (content: Fields[], isNote?: true) =>
    content.length > 0 ? entriesOf({ role: 'user', content }, created, isNote) : [];
  return [...of(typed), ...of(added, true)];
}

/** The parts of each model call. Older versions put all the calls of a turn in one message. */
function stepsOf(parts: readonly Fields[]): Fields[][] {
  const steps: Fields[][] = [[]];
  for (const part of parts) {
    if (part.type === 'step-start' && steps.at(-1)?.some(({ type }) => type === 'step-finish')) steps.push([]);
    steps.at(-1)?.push(part);
  }
  return steps;
}

/** The cache is counted beside the input, and reasoning beside the output if the total says so. Zeros are no count. */
function usageOf(tokens: unknown) {
  const { input, output, reasoning, total, cache } = fieldsOf(tokens);
  const { read, write } = fieldsOf(cache);
  const usage = readUsage({ input, output, cacheRead: read, cacheWrite: write });
  if (!usage?.inputTokens) return undefined;
  const withReasoning = (usage.outputTokens ?? 0) + (numberOf(reasoning) ?? 0);
  return total === usage.inputTokens + withReasoning ? { ...usage, outputTokens: withReasoning } : usage;
}
