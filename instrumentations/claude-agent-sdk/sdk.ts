// The few types of the SDK that are read here. Its own come with a closed program, which this project does not install.

type Prompt = string | readonly string[];

export interface Options {
  readonly cwd?: string;
  /** Takes the place of the process's own. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly persistSession?: boolean;
  readonly systemPrompt?: Prompt | { readonly prompt?: Prompt; readonly append?: string };
  /** Of a claim on a program that was started early. */
  readonly appendSystemPrompt?: string;
}

export interface Query {
  /** The generator that `next`, `return` and `throw` also go through. */
  [Symbol.asyncIterator](): AsyncIterator<Message>;
}

/** One of many kinds, which `subtype` or else `type` tells apart. */
export interface Message {
  readonly type: string;
  readonly subtype?: string;
  /** Also the id of its row in the transcript. */
  readonly uuid: string;
  readonly session_id: string;
  /** Older versions lack it, and have only a `timestamp` on the user's messages. */
  readonly written_at?: string;
  readonly timestamp?: string;
  /** Set on a sub-agent's messages. */
  readonly parent_tool_use_id?: string | null;
  readonly message?: { readonly id?: string; readonly model?: string; readonly usage?: unknown };
  readonly isSynthetic?: boolean;
  readonly status?: string | null;
  readonly compact_result?: 'success' | 'failed';
  readonly compact_error?: string;
  readonly compact_metadata?: { readonly trigger: string; readonly pre_tokens: number; readonly duration_ms?: number };
  readonly task_id?: string;
  readonly task_type?: string;
  readonly subagent_type?: string;
  readonly report_message_uuids?: readonly string[];
}
