import type { BaseMessage } from 'langchain';
import type { Adapter, AdapterKit } from '../../src/observer/index.js';
import { type ClearToolUsesEdit, type ContextEditingOptions, watchContextEditing } from './context-editing.js';
import { watchChatModels } from './model.js';
import { watchRunStarts } from './run-start.js';
import { type SummarizationMiddleware, type SummarizationOptions, watchSummarization } from './summarization.js';

interface LangChain {
  createAgent(options: object): object;
  summarizationMiddleware(options: SummarizationOptions): SummarizationMiddleware;
  contextEditingMiddleware(options: ContextEditingOptions | undefined): object;
  countTokensApproximately(messages: BaseMessage[]): number;
  readonly ClearToolUsesEdit: ClearToolUsesEdit;
  readonly FakeToolCallingModel: { readonly prototype: object };
}

const NEEDED = [
  'createAgent',
  'summarizationMiddleware',
  'contextEditingMiddleware',
  'countTokensApproximately',
  'ClearToolUsesEdit',
  'FakeToolCallingModel',
];

export const langchain: Adapter = {
  name: 'LangChain',
  modules: ['langchain'],
  files: ['langchain/dist/browser.js', 'langchain/dist/browser.cjs'],
  oldestVersion: '1.3.0',
  recognizes: (exports) => 'createAgent' in exports && 'createMiddleware' in exports,

  patch(exports, kit) {
    const missing = NEEDED.find((name) => typeof exports[name] !== 'function');
    if (missing) throw new TypeError(`it does not export ${missing}`);
    const sdk = exports as unknown as LangChain;

    // The package exports a subclass of `BaseChatModel`, and not the class itself.
    watchChatModels(Object.getPrototypeOf(sdk.FakeToolCallingModel.prototype), kit);
    return {
      createAgent: kit.patcher.wrap(sdk.createAgent, () => ({ returned: (agent) => watchRunStarts(agent, kit) })),
      summarizationMiddleware: watchFactory(sdk.summarizationMiddleware, kit, (middleware, options) =>
        watchSummarization(middleware, options, sdk.countTokensApproximately, kit),
      ),
      contextEditingMiddleware: watchFactory(sdk.contextEditingMiddleware, kit, (middleware, options) =>
        watchContextEditing(middleware, options, sdk.ClearToolUsesEdit, kit),
      ),
    };
  },
};

function watchFactory<Options, Middleware>(
  factory: (options: Options) => Middleware,
  { patcher, reporter }: AdapterKit,
  watch: (middleware: Middleware, options: Options) => void,
): (options: Options) => Middleware {
  return patcher.wrap(factory, (_, [options]) => ({
    returned(middleware) {
      try {
        watch(middleware, options);
      } catch {
        reporter.cannotInstrument(
          `LangChain's ${factory.name} is not shaped as expected, so its compactions are not reported. ` +
            'Upgrade otel-compaction.',
        );
      }
    },
  }));
}
