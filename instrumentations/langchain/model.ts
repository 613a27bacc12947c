import type { BaseMessage } from 'langchain';
import { readChatReply, readChatRequest } from '../../src/formats/langchain-model.js';
import {
  type AdapterKit,
  type CallObserver,
  fieldsOf,
  type ModelCall,
  type Reporter,
  stringOf,
} from '../../src/observer/index.js';
import { watchHelpers } from '../shared/helpers.js';
import { originOf } from './origin.js';
import { summarizing } from './summarization.js';

interface ChatModel {
  readonly model?: unknown;
  getName(): string;
}

type Args = [prompts: BaseMessage[][], options?: { readonly metadata?: unknown }];
type Result = Promise<{ generations: { message: BaseMessage }[][] }>;

/** The node of `createAgent`'s graph that calls the model. */
const MODEL_NODE = 'model_request';

/**
 * Every chat model's `invoke` ends in `generate`, also where the agent is streamed. A middleware of ours would see
 * the same calls, but would add a channel to the agent's state.
 */
export function watchChatModels(prototype: object, { patcher, reporter }: AdapterKit): void {
  watchHelpers(prototype, ['invoke', 'stream'], { patcher, reporter });
  patcher.method<ChatModel, Args, Result>(prototype, 'generate', (model, [prompts, options = {}]) => {
    // Several prompts are several requests, which are left to the layers below.
    const [messages] = prompts;
    if (!messages || prompts.length > 1) return undefined;
    const { langgraph_node: node, lc_source: source } = fieldsOf(options.metadata);
    if (source === 'summarization') return watchSummarizer(model, messages, reporter);
    // Other middleware, such as the tool selector, names itself as the source of its own calls.
    if (node !== MODEL_NODE || source !== undefined) return undefined;

    const request = readChatRequest(messages, fieldsOf(options));
    const call = reporter.modelCall({ ...originOf(options), ...request, model: stringOf(model.model) });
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
  const call = reporter.modelCall({ ...readChatRequest(messages, {}), model: stringOf(model.model) });
  // The middleware's own scope was entered before there was a span to make active.
  return { ...observerOf(call), scope: { run: (work) => compaction.run(() => call.run(work)) } };
}

const observerOf = (call: ModelCall): CallObserver<Result> => ({
  scope: call,
  returned: ({ generations }) => call.replied(readChatReply(generations[0]?.[0]?.message)),
  threw: (error) => call.failed(error),
});
