import type * as GenAi from '@google/genai';
import type { Adapter } from '../../src/observer/index.js';
import { watchConnection } from './watch-connection.js';

export const googleGenai: Adapter = {
  name: 'Google Gen AI SDK',
  modules: ['@google/genai'],
  files: ['@google/genai/dist/node/index.mjs', '@google/genai/dist/web/index.mjs'],
  oldestVersion: '1.0.1',
  optIn: 'inferGeminiLive',
  recognizes: (exports) => 'GoogleGenAI' in exports,

  patch(exports, kit) {
    const { Live } = exports as unknown as typeof GenAi;
    kit.patcher.method<GenAi.Live, [GenAi.LiveConnectParameters]>(Live.prototype, 'connect', (_, [params, ...rest]) => {
      const compression = kit.reporter.option('inferGeminiLive') === true && params.config?.contextWindowCompression;
      if (!compression) return undefined;
      const callbacks = watchConnection(params.callbacks, compression, kit);
      return { args: [{ ...params, model: params.model, config: params.config, callbacks }, ...rest] };
    });
    return undefined;
  },
};
