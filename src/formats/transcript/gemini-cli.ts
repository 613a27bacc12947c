// Follows a session of Gemini CLI: a header, then messages, each written again whenever it changes, and rows that edit
// their list. No row says that it compacted, so that is told from what an edit did. The oldest files are one document.

import { type Fields, fieldsOf, isFields, listOf, numberOf, stringOf } from '../../base/values.js';
import { holds, type Item } from '../../model/item.js';
import { readUsage } from '../read-usage.js';
import { Context, sizeOf } from './context.js';
import { entriesOf, newSummary, objectsIn, readTurn, textIn, withSummary } from './gemini-turns.js';
import { Session } from './session.js';
import { type Step, subagentId, type TranscriptFormat, type TranscriptReader, timeOf } from './steps.js';

/** Early versions of Qwen Code wrote the same document, with replies of their own type. */
const isHeader = ({ sessionId, projectHash, messages }: Fields): boolean =>
  typeof sessionId === 'string' &&
  typeof projectHash === 'string' &&
  !listOf(messages).some((message) => fieldsOf(message).type === 'qwen');

export const GEMINI_CLI: TranscriptFormat = {
  name: 'Gemini CLI',
  recognises: isHeader,
  open: () => new GeminiTranscript(),
  // The second is used inside the sandbox of macOS.
  folders: ({ GEMINI_CLI_HOME }, home) =>
    ['.gemini', '.cache/.gemini'].map((folder) => `${GEMINI_CLI_HOME || home}/${folder}/tmp`),
  files: /\/chats\/(?:session-[^/]+\.jsonl?|[^/]+\/[^/]+\.jsonl)$/,
};

const partsIn = (content: unknown): Fields[] =>
  [content ?? []].flat().map((part) => (typeof part === 'string' ? { text: part } : fieldsOf(part)));

/** Other messages are for the screen. */
const isSent = ({ type }: Fields): boolean => type === 'user' || type === 'gemini';
/** The replies that the agent makes up or copies have neither. */
const isCall = ({ tokens, model }: Fields): boolean => Boolean(tokens ?? model);
/** It has the project's GEMINI.md, and opens every request. */
const isSetup = (part: Fields): boolean => textIn(part).startsWith('<session_context>');

class GeminiTranscript implements TranscriptReader {
  readonly #session = new Session('gemini_cli');
  #messages = new Map<unknown, Fields>();
  /** The newest message, which may yet be written again with its tokens or its tool calls. */
  #open: Fields | undefined;
  #time: number | undefined;
  #compactions = 0;

  add(row: Fields): readonly Step[] {
    const { $rewindTo, $patch, $set } = row;
    const { messages, lastUpdated } = fieldsOf($set);
    this.#time = timeOf({ timestamp: row.timestamp ?? lastUpdated }) ?? this.#time;
    const steps = this.#take();
    if (isHeader(row)) {
      // A sub-agent's file does not name its parent.
      this.#session.id = row.kind === 'subagent' ? subagentId('gemini', row.sessionId) : String(row.sessionId);
      for (const message of objectsIn(row.messages)) this.#write(message);
    } else if ($rewindTo) {
      const all = [...this.#messages.values()];
      this.#replace(all.slice(0, Math.max(0, [...this.#messages.keys()].indexOf($rewindTo))));
    } else if (isFields($patch)) this.#replace(patched(this.#messages, $patch));
    else if (Array.isArray(messages)) this.#replace(objectsIn(messages), timeOf({ timestamp: lastUpdated }));
    else if (typeof row.id === 'string') this.#write(row);
    return steps;
  }

  end(): readonly Step[] {
    this.#close();
    return this.#take();
  }

  get context(): Context | undefined {
    return this.#session.context;
  }

  /** A patch has no time, but the row after it has. */
  #take(): Step[] {
    return this.#session.take().map((step) => ({ ...step, time: step.time ?? this.#time }));
  }

  #write(message: Fields): void {
    const isNew = !this.#messages.has(message.id) && isSent(message);
    if (isNew) this.#close(message);
    if (isNew || message.id === this.#open?.id) this.#open = message;
    this.#messages.set(message.id, message);
  }

  #close(next?: Fields): void {
    const message = this.#open;
    this.#open = undefined;
    if (!message) return;
    const items = itemsOf(message, next);
    if (isCall(message)) {
      const { input, output, thoughts, cached } = fieldsOf(message.tokens);
      const counts = { input, output, thoughtsTokenCount: thoughts, cachedContentTokenCount: cached };
      this.#session.call({
        key: `gemini ${message.id}`,
        time: timeOf(message),
        output: items[0],
        model: stringOf(message.model),
        // It writes zeros for what the provider did not count.
        usage: input ? readUsage(counts) : undefined,
      });
    }
    for (const item of items) this.#session.add(item);
  }

  #replace(messages: readonly Fields[], time?: number): void {
    this.#close();
    const session = this.#session;
    const all = [...this.#messages.values()].filter(isSent);
    this.#messages = new Map(messages.map((message) => [message.id, message]));
    // A new history is written just ahead of the edit that removes the old one.
    const end = all.findLastIndex(({ id }) => !this.#messages.has(id)) + 1;
    const old = end === 0 || all.slice(end).some(isCall) ? all : all.slice(0, end);
    const [before, after] = [historyOf(old), historyOf(messages.filter(isSent))];
    const summary = newSummary(before, after);
    const isCompaction = summary !== undefined || cutsResults(before, after);
    session.context = Context.of(entriesOf(isCompaction ? before : after), session.context?.compaction);
    if (!isCompaction) return;

    const setup = messages.flatMap(({ content }) => partsIn(content).filter(isSetup).map(textIn));
    session.instructions = { files: setup };
    session.folder = /Workspace Directories:\*\*\n +- (.+)/.exec(setup[0] ?? '')?.[1];
    const { input, output } = fieldsOf(old.at(-1)?.tokens);
    session.compact(entriesOf(after), {
      key: `gemini ${session.id} ${all.at(-1)?.id} ${this.#compactions++}`,
      time,
      facts: { strategy: summary ? 'summarize' : 'prune', summary },
      // A cut is mostly followed by a large result, which hides its size in the next call's count.
      tokensBefore: summary && numberOf(input) ? Number(input) + (numberOf(output) ?? 0) : undefined,
    });
  }
}

function patched(messages: ReadonlyMap<unknown, Fields>, patch: Fields): Fields[] {
  const left = new Map(messages);
  for (const { id, content } of [patch, ...objectsIn(patch.updates)])
    if (left.has(id) && content !== undefined) left.set(id, { ...left.get(id), content });
  for (const id of listOf(patch.removeIds)) left.delete(id);
  const order = new Set(listOf(patch.orderIds));
  const ids = [...left.keys()].filter((id) => !order.has(id)).concat([...order]);
  return objectsIn(ids.map((id) => left.get(id)));
}

/** A reply has its tool calls beside its text, until an edit gives it the parts that are sent. Thoughts are not sent. */
function itemsOf(message: Fields, next: Fields | undefined): Item[] {
  const { type, content, toolCalls } = message;
  const parts = partsIn(content).filter((part) => part.text !== '' && !part.thought && !isSetup(part));
  if (type === 'user') return readTurn({ role: 'user', parts }, timeOf(message));
  const calls = Array.isArray(content) ? [] : objectsIn(toolCalls);
  const asked = calls.map(({ id, name, args }) => ({ functionCall: { id, name, args } }));
  // Older versions have results only beside their calls. Those of the last reply have not been sent yet.
  const isAnswered = next && !partsIn(next.content).some((part) => part.functionResponse);
  return [
    ...readTurn({ role: 'model', parts: [...parts, ...asked] }, timeOf(message)),
    ...readTurn({ role: 'user', parts: isAnswered ? calls.flatMap(resultOf) : [] }, timeOf(message)),
  ];
}

/** Once it is cut, a result also holds those of the calls that were made with it. */
const resultOf = ({ id, name, result }: Fields): Fields[] =>
  typeof result === 'string'
    ? [{ functionResponse: { id, name, response: { output: result } } }]
    : partsIn(result).filter(
        ({ functionResponse }) => functionResponse && (fieldsOf(functionResponse).id ?? id) === id,
      );

const historyOf = (messages: readonly Fields[]): Item[] =>
  withSummary(messages.flatMap((message, index) => itemsOf(message, messages[index + 1])));

function cutsResults(before: readonly Item[], after: readonly Item[]): boolean {
  const results = (items: readonly Item[]) => items.filter((item) => holds(item, 'tool_result'));
  // A cut leaves each result in its place.
  const [old, left] = [results(before), results(after)];
  return left.some((item, index) => {
    const was = old[index];
    return was !== undefined && was.parts[0]?.id === item.parts[0]?.id && sizeOf(item) < sizeOf(was);
  });
}
