// What a transcript tells, whichever agent wrote it.

import { type Fields, stringOf } from '../../base/values.js';
import type { Item, TimeRange } from '../../model/item.js';
import type { CompactionFacts, ModelReply } from '../../model/observation.js';
import type { Context } from './context.js';

interface StepBase {
  readonly framework: CompactionFacts['framework'];
  /** A session's id. A sub-agent has a conversation of its own. */
  readonly conversationId: string;
  /** A copy of this step in another file, as in a fork, has at least one of these too. */
  readonly keys: readonly [string, ...string[]];
  /** Epoch milliseconds at which it ended. */
  readonly time: number | undefined;
}

export interface CallStep extends StepBase, Pick<ModelReply, 'model' | 'usage' | 'ending'> {
  readonly type: 'call';
  readonly provider?: string | undefined;
  /** The provider's id for the reply. */
  readonly replyId?: string | undefined;
  /** Unknown where the transcript lacks some of it. */
  readonly context: Context | undefined;
  /** A list where the API has an item for each part of a reply. */
  readonly output: Item | readonly Item[] | undefined;
  /** If it failed, in the shape of a client's error. */
  readonly error?: { readonly status?: number | undefined; readonly message: string } | undefined;
}

/** What the model is sent beside the history, and so still has after a compaction. */
export interface Instructions {
  readonly systemPrompt?: readonly string[];
  /** The texts of files such as CLAUDE.md. */
  readonly files?: readonly string[];
  /** What the agent puts back right after the compaction, such as a hook's output or a file. */
  readonly attached?: readonly string[];
}

export interface CompactionStep extends StepBase {
  readonly type: 'compaction';
  /** The id of its row. */
  readonly rowId: string | undefined;
  /** The agent's working directory. */
  readonly folder?: string | undefined;
  readonly before: Context | undefined;
  readonly after: Context | undefined;
  /** `after`, with what the agent then added by itself. */
  readonly settled?: Context | undefined;
  readonly instructions?: Instructions | undefined;
  readonly facts: Pick<CompactionFacts, 'trigger' | 'strategy' | 'summary' | 'summarizerUsage'>;
  readonly durationMs?: number | undefined;
  /** The size of a whole request before it, with the system prompt and the tools. */
  readonly tokensBefore?: number | undefined;
}

export type Step = CallStep | CompactionStep;

/** Takes the rows of one file in order, and gives each step once it is complete. It passes over unknown rows. */
export interface TranscriptReader {
  add(row: Fields): readonly Step[];
  /** The steps that only the end of the file completes. */
  end(): readonly Step[];
  /** That of the main conversation, after the rows so far. */
  readonly context: Context | undefined;
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** One agent's files. Where a file is a single JSON document, that is its one row. */
export interface TranscriptFormat {
  readonly name: string;
  /** Whether this is a row that no other agent writes. The reader is then given the file from its first row. */
  recognises(row: Fields): boolean;
  open(): TranscriptReader;
  /** Where it keeps this user's sessions, at any depth. */
  folders(env: Environment, home: string): readonly string[];
  /** Which paths in those folders are sessions, where it keeps other JSON there too. They have `/` on every system. */
  readonly files?: RegExp;
}

const SUBAGENT_MARK = '/agent-';

export const subagentId = (parentId: unknown, ownId: unknown): string => `${parentId}${SUBAGENT_MARK}${ownId}`;

/** There, the user's messages are written by the agent that started it. */
export const isSubagent = (conversationId = ''): boolean => conversationId.includes(SUBAGENT_MARK);

export function timeOf({ timestamp }: Fields): number | undefined {
  const time = Date.parse(stringOf(timestamp) ?? '');
  return time >= 0 ? time : undefined;
}

export const momentOf = (time: number | undefined): TimeRange | undefined =>
  time === undefined ? undefined : { start: time, end: time };
