import type { BaseContextCompactor, InvocationContext } from '@google/adk';
import type { Adapter } from '../../src/observer/index.js';
import { BUILT_INS } from './compactors.js';
import { type Adk, type CompactorProcessor, watchBuiltIn, watchProcessor } from './watch-compactor.js';
import { watchAgentClass, watchModelClass } from './watch-model.js';
import { watchSummarizerClass } from './watch-summarizer.js';

export const googleAdk: Adapter = {
  name: 'Google ADK',
  modules: ['@google/adk'],
  oldestVersion: '1.5.0',
  recognizes: (exports) => 'LlmAgent' in exports && 'InMemoryRunner' in exports,

  patch(exports, kit) {
    const adk = exports as unknown as Adk;
    const { patcher } = kit;
    if (!adk.CONTENT_REQUEST_PROCESSOR) throw new TypeError('it does not export CONTENT_REQUEST_PROCESSOR');

    patcher.method(adk.ContextCompactorRequestProcessor.prototype, 'runAsync', (processor: CompactorProcessor) =>
      watchProcessor(processor, adk, kit),
    );
    for (const builtIn of BUILT_INS) {
      patcher.method<BaseContextCompactor, [InvocationContext], void | Promise<void>>(
        adk[builtIn.className].prototype,
        'compact',
        (compactor, [invocation]) => watchBuiltIn(builtIn, compactor, invocation, adk, kit),
      );
    }
    // A user's compactor may hold these where we cannot find them.
    watchSummarizerClass(adk.LlmSummarizer.prototype, kit);
    watchModelClass(adk.Gemini.prototype, kit);
    watchAgentClass(adk.LlmAgent.prototype, adk.LLMRegistry, kit);
    return undefined;
  },
};
