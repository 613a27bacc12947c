import type { AIMessage, BaseMessage } from 'langchain';
import {
  type AdapterKit,
  type CallObserver,
  fieldsOf,
  historyOf,
  isLangChainSummary,
  type ModelCall,
  type Reporter,
  readItem,
  readUsage,
  stringOf,
} from '../../src/observer/index.js';
import { originOf } from './origin.js';
import { summarizing } from './summarization.js';

interface ChatModel {
  readonly model?: unknown;
  getName(): string;
}

type Args = [prompts: BaseMessage[][], options?: { readonly metadata?: unknown }];
type Result = Promise<{ generations: { message: AIMessage }[][] }>;

/** The node of `createAgent`'s graph that calls the model. */
const MODEL_NODE = 'model_request';

/**
 * Every chat model's `invoke` ends in `generate`, also where the agent is streamed. A middleware of ours would see
 * the same calls, but would add a channel to the agent's state.
 */
export function watchChatModels(prototype: object, { patcher, reporter }: AdapterKit): void {
  patcher.method<ChatModel, Args, Result>(prototype, 'generate', (model, [[messages = []], options = {}]) => {
    const { langgraph_node: node, lc_source: source } = fieldsOf(options.metadata);
    if (source === 'summarization') return watchSummarizer(model, messages, reporter);
    // Other middleware, such as the tool selector, names itself as the source of its own calls.
    if (node !== MODEL_NODE || source !== undefined) return undefined;

    // Only the system prompt comes before a summary.
    const summary = messages.slice(0, 2).find(isLangChainSummary);
    const call = reporter.modelCall({
      ...originOf(options),
      model: stringOf(model.model),
      history: historyOf(messages),
      summary: summary && readItem(summary),
    });
    return observerOf(call);
  });
}

function watchSummarizer(
  model: ChatModel,
  messages: BaseMessage[],
  reporter: Reporter,
): CallObserver<Result> | undefined {
  const compaction = summarizing.getStore();
  if (!compaction) {
    reporter.cannotInstrument(
      'A LangChain middleware that is not instrumented is summarizing, so its compactions are not reported. Load ' +
        'otel-compaction before it is made, or take summarizationMiddleware from what manuallyInstrument() returns.',
    );
    return undefined;
  }
  compaction.learn({ summarizerType: model.getName() });
  compaction.start();
  const call = reporter.modelCall({ model: stringOf(model.model), history: historyOf(messages) });
  // The middleware's own scope was entered before there was a span to make active.
  return { ...observerOf(call), scope: { run: (work) => compaction.run(() => call.run(work)) } };
}

const observerOf = (call: ModelCall): CallObserver<Result> => ({
  scope: call,
  returned({ generations }) {
    const message = generations[0]?.[0]?.message;
    const metadata = fieldsOf(message?.response_metadata);
    const usage = readUsage(message?.usage_metadata);
    call.replied({
      model: stringOf(metadata.model_name ?? metadata.model),
      // LangChain fills in zeros where the provider gave no bill.
      usage: usage?.inputTokens ? usage : undefined,
      output: message && historyOf([message]),
    });
  },
  threw: () => call.failed(),
});
