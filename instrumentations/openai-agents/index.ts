import type { Adapter } from '../../src/observer/index.js';
import { patchCompactionSession, type SessionClass } from './compaction-session.js';
import { watchModel } from './model.js';
import { patchRunner } from './runner.js';

/**
 * The SDK compacts in three ways: through its compaction session, through a user's own session, and inline, where the
 * provider puts a compaction item in a reply. The app may also leave history out of a request, with a filter.
 */
export const openaiAgents: Adapter = {
  name: 'OpenAI Agents SDK',
  entry: '@openai/agents',
  // The entry only re-exports the classes of these two.
  modules: ['@openai/agents-core', '@openai/agents-openai'],
  oldestVersion: '0.20.0',

  recognizes: (exports) => isCore(exports) || isOpenAI(exports),

  patch(exports, kit) {
    if (!isCore(exports) && !isOpenAI(exports)) throw new TypeError('it exports no runner and no model');
    if (isCore(exports)) patchRunner(prototypeOf(exports.Runner), kit);
    if (isOpenAI(exports)) {
      watchModel(prototypeOf(exports.OpenAIResponsesModel), kit);
      patchCompactionSession(exports.OpenAIResponsesCompactionSession as SessionClass, kit);
    }
    return undefined;
  },
};

// Other SDKs export a `Runner` too.
const isCore = (exports: object): boolean => 'Runner' in exports && 'RunState' in exports;

const isOpenAI = (exports: object): boolean => 'OpenAIResponsesModel' in exports;

const prototypeOf = (exported: unknown): object => (exported as { prototype: object }).prototype;
