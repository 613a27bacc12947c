import { fieldsOf } from '../base/values.js';
import { type Edit, type EditsMade, type InlineSummary, summaryAskedIn } from '../formats/provider-edits.js';
import type { Item } from '../model/item.js';
import type { CompactionFacts, ModelReply } from '../model/observation.js';
import type { Compaction, ModelCall } from './reporter.js';

/** The app called the request off, which is no fault of the summariser's. The first is both clients' own class. */
export const isAbort = (error: unknown): boolean =>
  fieldsOf(error).constructor?.name === 'APIUserAbortError' || fieldsOf(error).name === 'AbortError';

/** Read only if the provider compacts. */
export interface SentContext {
  /** Unknown where the server holds part of it. */
  items(): Item[] | undefined;
  /** Those of the items that outlast a summary. */
  instructions(): Item[];
  /** Whether the next request will be compared with this one. */
  readonly infers?: boolean;
}

/** Reports what came of each edit that one request allowed the provider. */
export class ProviderCompactions {
  readonly #call: ModelCall;
  readonly #allowed: readonly Edit[];
  readonly #sent: SentContext;
  readonly #asked: CompactionFacts | undefined;
  #summariesReported = 0;
  #isLeftToApp = false;

  constructor(call: ModelCall, allowed: readonly Edit[], sent: SentContext) {
    this.#call = call;
    this.#allowed = allowed;
    this.#sent = sent;
    this.#asked = summaryAskedIn(allowed);
  }

  /** The app asked for a summary, and has had neither that nor a refusal. */
  get #isOwed(): boolean {
    return this.#asked?.trigger === 'manual' && this.#summariesReported === 0;
  }

  /** Reports those that are new, since the host may stop reading at any of them. */
  summarized({ summaries, clearings = [] }: EditsMade): void {
    for (const attempt of summaries.slice(this.#summariesReported)) this.#reportSummary(attempt, clearings.length > 0);
    this.#summariesReported = Math.max(this.#summariesReported, summaries.length);
  }

  /** `failure` is the request's or the reply's. The provider clears first, and then summarises. */
  ended(made: EditsMade, failure?: { readonly error: unknown }): void {
    if (made.isWhole) this.#reportClearings(made);
    this.summarized(made);
    const error = failure?.error;
    // No error says whether the provider was compacting, unless that is what it was asked for.
    if (made.wasCompacting) this.#evaluate({ summarizerFailed: Boolean(error) && !isAbort(error) }).fail(error);
    else if (this.#isOwed && (failure || made.isWhole))
      this.#evaluateOwed({ summarizerFailed: !isAbort(error) }).fail(error);
    else if (this.#asked && made.isWhole && this.#summariesReported === 0) this.#evaluate().decline();
  }

  /** The reply, with what the next request needs to know of it. */
  withReply(reply: ModelReply): ModelReply {
    return this.#isLeftToApp ? { ...reply, isAskedSummary: true } : reply;
  }

  /** The app took the reply raw, so any of the request may be gone. */
  unread(): void {
    const compaction = this.#isOwed ? this.#evaluateOwed() : undefined;
    void compaction?.preserve([]);
    compaction?.dismiss();
  }

  #evaluate(facts?: CompactionFacts, precedesReply = false): Compaction {
    return this.#call.evaluate({ ...this.#asked, strategy: 'summarize', ...facts }, { precedesReply });
  }

  #evaluateOwed(facts?: CompactionFacts): Compaction {
    const compaction = this.#evaluate(facts);
    const items = this.#sent.items();
    if (items) compaction.setBefore(items);
    return compaction;
  }

  #reportClearings({ clearings = [], summaries }: EditsMade): void {
    for (const { type, facts } of this.#allowed)
      if (facts.strategy === 'prune' && !clearings.some((each) => each.type === type))
        this.#call.evaluate(facts).decline();
    const precedesReply = !summaries.some(({ summary }) => summary);
    for (const { type, facts, tokens } of clearings) {
      const asked = this.#allowed.find((edit) => edit.type === type);
      this.#call.evaluate({ ...(asked?.facts ?? facts), providerTokens: tokens }, { precedesReply }).apply();
    }
  }

  #reportSummary(attempt: InlineSummary, wasCleared: boolean): void {
    const { summary, written, replacesRequest, precedesReply, facts, tokensAfter } = attempt;
    this.#isLeftToApp =
      summary !== undefined && this.#sent.infers === true && this.#allowed.some(({ isLeftToApp }) => isLeftToApp);
    if (this.#isLeftToApp) return;
    const compaction = this.#evaluate({ ...facts, summary }, precedesReply && this.#asked?.trigger !== 'manual');
    const instructions = this.#sent.instructions();
    const context = replacesRequest ? this.#sent.items() : instructions;
    if (context) compaction.setBefore([...context, ...written]);
    // The request does not show the size where the server holds part of the context, or has cleared part of it.
    const isSizedByProvider = 'tokensAfter' in attempt && (!context || wasCleared);
    if (isSizedByProvider) compaction.learn({ providerTokens: { after: tokensAfter } });
    // A server that holds the history may hold instructions too, which its own size takes in.
    if (summary) compaction.apply(isSizedByProvider && !context ? undefined : [...instructions, summary]);
    else compaction.fail(undefined);
  }
}
