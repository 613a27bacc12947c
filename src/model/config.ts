import type { Archive } from './archive.js';
import type { CompactionRecord, CompactionStart } from './record.js';
import type { SharedState } from './shared-state.js';

export type CaptureContent = 'NO_CONTENT' | 'SPAN_ONLY' | 'EVENT_ONLY' | 'SPAN_AND_EVENT';

export type Pin = string | RegExp;

export interface CompactionInstrumentationConfig {
  /** `false` waits for `enable()`. */
  enabled?: boolean;
  /** `false` leaves `fetch` alone, and reports only the compactions that an SDK or your own code announces. */
  infer?: boolean;
  /** The most memory that what is remembered of all conversations may take. 46 MiB by default. */
  maxStateBytes?: number;
  /** Shares that with other processes that serve the same conversations, such as `redisState(client)`. */
  state?: SharedState;
  /** Where the summary's text is exported. Overrides `OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT`; by default, nowhere. */
  captureContent?: CaptureContent | Lowercase<CaptureContent>;
  /** Your own tokenizer, in place of the estimate. */
  countTokens?: (text: string) => number;
  /** What must survive: a string in these or like words, a `RegExp` exactly. Losing one is a warning. */
  pinned?: readonly Pin[] | ((conversationId: string | undefined) => readonly Pin[] | undefined);
  /** Keeps what each compaction removed or modified, such as `fileArchive('.compaction')`. */
  archive?: Archive;
  /** With an archive, the most memory that each history's last request may take, all together. 64 MiB by default. */
  maxHeldBytes?: number;
  /** The most that the archive may delay a compaction that destroys history. 2,000 by default. The write goes on. */
  archiveTimeoutMs?: number;
  /** Reports a drop in the prompt's size as a compaction, on a Gemini Live connection that configured compression. */
  inferGeminiLive?: boolean;
  /** Called where a compaction is seen to begin. It is not awaited. */
  onCompactionStart?: (start: CompactionStart) => unknown;
  /** Called for each applied, skipped or failed compaction. It is not awaited. */
  onCompaction?: (record: CompactionRecord) => unknown;
}
