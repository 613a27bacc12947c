import type { Span, SpanContext } from '@opentelemetry/api';
import type { Item } from '../model/item.js';
import type { Finding, Manifest } from '../model/manifest.js';
import type { CompactionFacts, ConversationRef, TokenUsage } from '../model/observation.js';
import type { CompactionRecord, CompactionStart } from '../model/record.js';
import type { CompactionFramework } from '../semconv.js';
import type { Instances } from './instances.js';

/**
 * A destination of what is observed. It is called in the context of the compaction's span or of the model call, and
 * what it throws reaches neither the host nor another sink. `instances` have the options and the providers.
 */
export interface Sink {
  record(record: CompactionRecord, place: TracePlace, instances: Instances): void;
  event(event: SinkEvent, instances: Instances): void;
}

/** Where a compaction is in the app's trace. It is the same object from the compaction's start to its record. */
export interface TracePlace {
  /** From the app's tracer. One that does nothing gives no ids, or the parent's. */
  readonly span: Span | undefined;
  readonly parent: SpanContext | undefined;
  /** Epoch milliseconds, if it began before it was seen. */
  readonly startTime: number | undefined;
}

export type Kind = Pick<CompactionStart, 'framework' | 'trigger' | 'strategy' | 'effect'>;

export type SinkEvent =
  | { readonly type: 'started'; readonly start: CompactionStart; readonly place: TracePlace }
  /** It has ended, and its record waits for the archive. This is the record as it stands, and without that fault. */
  | {
      readonly type: 'waiting';
      readonly record: CompactionRecord;
      readonly onceStored: CompactionRecord;
      readonly place: TracePlace;
    }
  /** Nothing more will be told of it. After a fault of ours, there was no record. */
  | { readonly type: 'closed'; readonly place: TracePlace }
  | { readonly type: 'declined'; readonly facts: CompactionFacts }
  | (Finding & { readonly conversationId: string | undefined })
  /** The provider refused a request as too long. The sizes are those that its error gives. */
  | {
      readonly type: 'overflow';
      readonly conversationId: string | undefined;
      /** The compaction on whose context the request ran. */
      readonly compactionId?: string | undefined;
      readonly framework?: CompactionFramework | undefined;
      readonly model?: string | undefined;
      readonly tokens?: number | undefined;
      readonly limit?: number | undefined;
    }
  /** A pin was first looked for in a context, or first found in one. It is content. */
  | { readonly type: 'pin'; readonly pin: string; readonly isMatched: boolean }
  /** An announced summariser's call was answered. */
  | { readonly type: 'summarizer_call' }
  /** It was answered, and is no announced summariser's. */
  | {
      readonly type: 'model_call';
      readonly conversation: ConversationRef | undefined;
      readonly framework?: CompactionFramework | undefined;
      readonly isCompacted: boolean;
      readonly compactionId: string | undefined;
      readonly model: string | undefined;
      readonly provider: string | undefined;
      /** The reply, which is content. */
      readonly output: readonly Item[] | undefined;
      /** Its history, without the reply. */
      readonly manifest: Manifest | undefined;
      readonly usage: TokenUsage | undefined;
      /** The server holds some of its history, so what that forgets cannot be seen. */
      readonly isHistoryHidden?: boolean | undefined;
      readonly isStateShared?: boolean | undefined;
    }
  /** Something cannot be observed. */
  | { readonly type: 'problem'; readonly message: string };
