import type { BaseMessage } from 'langchain';
import { factsInSummary } from '../../src/formats/langchain-model.js';
import {
  type AdapterKit,
  AsyncSlot,
  type Compaction,
  type Item,
  noteSummaryHeading,
  readItems,
} from '../../src/observer/index.js';
import { originOf } from './origin.js';
import { judge, type Trigger } from './trigger.js';

type TokenCounter = (messages: BaseMessage[]) => number | Promise<number>;

/** A run's `context` may override these. */
interface Settings {
  readonly trigger?: Trigger;
  readonly tokenCounter?: TokenCounter;
  readonly summaryPrefix?: string;
}

export interface SummarizationOptions extends Settings {
  readonly model: unknown;
  readonly maxTokensBeforeSummary?: number;
}

export interface SummarizationMiddleware {
  readonly contextSchema: { parse(settings: object): Settings };
}

type HookArgs = [state: { messages: BaseMessage[] }, runtime: { context: Settings; signal?: AbortSignal }];
type Update = Promise<{ messages: BaseMessage[] } | undefined>;

/** The consultation in which a model call is the summariser's. */
export const summarizing = new AsyncSlot<Compaction>();

export function watchSummarization(
  middleware: SummarizationMiddleware,
  options: SummarizationOptions,
  defaultCounter: TokenCounter,
  { patcher, reporter }: AdapterKit,
): void {
  const { model, maxTokensBeforeSummary: tokens } = options;
  const ownTrigger = options.trigger ?? (tokens === undefined ? [] : { tokens });
  // The schema puts the same checks around a user's counter as the middleware does.
  const ownCounter = middleware.contextSchema.parse({ tokenCounter: options.tokenCounter }).tokenCounter;

  patcher.method<unknown, HookArgs, Update>(middleware, 'beforeModel', (_, [state, runtime]) => {
    const { messages } = state;
    const { context } = runtime;
    const compaction = reporter.evaluate({ ...originOf(runtime), strategy: 'summarize', effect: 'write' });
    noteSummaryHeading(context.summaryPrefix ?? options.summaryPrefix);
    let before: Item[] | undefined;
    const readBefore = (): void => {
      before ??= readItems(messages);
      compaction.setBefore(before);
    };

    // The first count is the one that the trigger is held against. Listening in saves a count of our own.
    let isFirstCount = true;
    const tokenCounter = patcher.wrap(context.tokenCounter ?? ownCounter ?? defaultCounter, () => {
      if (!isFirstCount) return undefined;
      isFirstCount = false;
      return {
        returned(count) {
          const verdict = judge(context.trigger ?? ownTrigger, model, { messages: messages.length, tokens: count });
          compaction.learn(verdict.facts);
          if (!verdict.isMet) return;
          readBefore();
          compaction.start();
        },
      };
    });

    return {
      args: [state, Object.create(runtime, { context: { value: { ...context, tokenCounter } } })],
      scope: { run: (work) => summarizing.run(compaction, () => compaction.run(work)) },
      returned(update) {
        if (!update) return compaction.decline();
        readBefore();
        const kept = update.messages.filter((message) => message.type !== 'remove');
        // The summary takes the id of the first message that it replaces, which may be the summary before it.
        const [summary, ...rest] = readItems(kept);
        const after = summary && [{ ...summary, id: crypto.randomUUID() }, ...rest];
        const { signal } = runtime;
        // The middleware turns an abort into a summary like any other error, but the graph drops the update.
        compaction.learn(signal?.aborted ? { summarizerFailed: false } : factsInSummary(summary));
        const end = (): void => (signal?.aborted ? compaction.fail(signal.reason) : compaction.apply(after));
        const archiving = signal?.aborted ? undefined : compaction.preserve(after ?? []);
        return archiving ? archiving.then(end) : end();
      },
      threw(error) {
        readBefore();
        compaction.fail(error);
      },
    };
  });
}
