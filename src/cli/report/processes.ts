// Which processes the telemetry came from, and where one of them cannot have seen all of a conversation.

import { entryOf } from '../../base/lists.js';
import { ATTR_PREFIX_CONTEXT_TOKENS, ATTR_SHARED_STATE, EVENT_MODEL_CALL } from '../../model/recording-events.js';
import * as semconv from '../../semconv.js';
import type { Signal } from '../otlp/signals.js';
import type { FindSpan } from './attribution.js';
import type { Totals } from './model.js';
import { IDENTITY, processOf } from './process-name.js';
import type { CompactionSpan } from './read-compaction.js';
import { RecentKeys } from './recent-keys.js';
import { conversationKeyOf, idsIn } from './values.js';

const REPLY_TOKENS = `${ATTR_PREFIX_CONTEXT_TOKENS}${semconv.GEN_AI_COMPACTION_ITEM_TYPE_VALUE_ASSISTANT_MESSAGE}`;

/** Sized from its items, as this package does. Other emitters may never say what lies between two compactions. */
const isOurs = ({ compaction: { tokensSource } }: CompactionSpan): boolean =>
  tokensSource === 'estimate' || tokensSource === 'tokenizer';

/** Its process saw neither an earlier compaction nor the start of what it removed. */
const knowsNoPast = (span: CompactionSpan): boolean =>
  isOurs(span) && !span.previousId && span.compaction.removedFrom === undefined;

export class Processes {
  /** By the attributes that a resource has, since a recording and an export name one process differently. */
  readonly #firstOfKind = new Map<string, string>();
  /** Of a recording's conversations: the process of the first call, or `true` once another has made one. */
  readonly #callers = new Map<string, string | true>();
  readonly #histories = new RecentKeys();
  #resumed = 0;
  #areSeveral = false;
  #shareState = false;

  /** Takes compaction telemetry only: other services say nothing of who served a conversation. */
  add({ name, attributes, resource }: Signal): void {
    const process = processOf(resource);
    if (process === undefined) return;
    if (!this.#areSeveral) {
      const kind = IDENTITY.filter((key) => key in resource).join();
      this.#areSeveral = entryOf(this.#firstOfKind, kind, () => process) !== process;
    }
    if (name !== EVENT_MODEL_CALL) return;
    this.#shareState ||= attributes[ATTR_SHARED_STATE] === true;
    const { history, ...ids } = idsIn(attributes);
    const key = conversationKeyOf(ids);
    if (key) {
      if (entryOf(this.#callers, key, () => process) !== process) this.#callers.set(key, true);
    } else if (history && this.#histories.get(history) === undefined) {
      this.#histories.set(history, 0);
      if (attributes[REPLY_TOKENS]) this.#resumed++;
    }
  }

  /** Only through a shared state can a compaction name one that another process made. */
  noteLinks(spans: readonly CompactionSpan[], find: FindSpan): void {
    this.#shareState ||= spans.some(({ conversationId, previousId, process }) => {
      const other = find(conversationId, previousId)?.process;
      return other !== undefined && process !== undefined && other !== process;
    });
  }

  /** Whether a recording's calls show, or suggest, that several processes served one conversation. */
  get gapInCalls(): Totals['gap'] {
    if (this.#shareState) return undefined;
    if ([...this.#callers.values()].includes(true)) return 'split';
    return this.#areSeveral && this.#resumed > 1 ? 'partial' : undefined;
  }

  /** `spans` are one conversation's, in order, and `key` is its key if it has an id. */
  gapIn(key: string | undefined, spans: readonly CompactionSpan[]): Totals['gap'] {
    const own = spans.filter(({ isAdk }) => !isAdk);
    const [first, ...later] = own.filter(({ compaction }) => compaction.outcome === 'applied');
    const unlinked = later.filter(({ compaction }) => compaction.callsSincePrevious === undefined);
    const isHandedOver =
      (key !== undefined && this.#callers.get(key) === true) ||
      new Set(own.flatMap(({ process }) => process ?? [])).size > 1;
    if (this.#shareState) return isHandedOver && unlinked.some(({ previousId }) => !previousId) ? 'partial' : undefined;
    if (isHandedOver) return 'split';
    // The replicas that never compacted may have left no trace, and a resource need not name its process.
    const isPartial = this.#areSeveral
      ? unlinked.length > 0 || (first !== undefined && knowsNoPast(first))
      : unlinked.some((span) => (span.previousId ? isOurs(span) : span.process === undefined && knowsNoPast(span)));
    return isPartial ? 'partial' : undefined;
  }
}
