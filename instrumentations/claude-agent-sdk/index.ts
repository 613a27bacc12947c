import type { Adapter, CallObserver, Patcher } from '../../src/observer/index.js';
import { fieldsOf, observeIterator } from '../../src/observer/index.js';
import { Backlog } from './backlog.js';
import { QueryReport } from './report.js';
import type { Runtime } from './runtime.js';
import type { Options, Query } from './sdk.js';
import { systemPromptIn } from './system-prompt.js';
import { QueryWatcher } from './watch-query.js';

type Entry = (params?: { options?: Options }) => unknown;

/** Each of these starts the program early, and resolves to an object whose method of this name gives the query. */
const EARLY_STARTS = { startup: 'query', prewarm: 'claim' };

/** The SDK's program makes the model calls, and compacts, in another process. Its messages and its transcript tell of both. */
export const claudeAgentSdk = (runtime: Runtime): Adapter => ({
  name: 'Claude Agent SDK',
  modules: ['@anthropic-ai/claude-agent-sdk', '@anthropic-ai/claude-agent-sdk/core'],
  oldestVersion: '0.2.141',
  withoutUpgrading: 'read its transcripts with "otel-compaction import"',
  wasUsed: runtime.hasStartedProgram,
  recognizes: (exports) => 'query' in exports && 'createSdkMcpServer' in exports,

  patch(exports, { patcher, reporter }) {
    if (typeof exports.query !== 'function') throw new TypeError('it does not export query');
    const folderOf = (options: Options = {}) =>
      options.persistSession === false ? undefined : runtime.transcriptFolder(options);
    const plan = (folder: string | undefined, systemPrompt: readonly string[]): CallObserver => ({
      wrapResult(query) {
        const backlog = new Backlog(reporter, runtime, folder);
        const report = new QueryReport(reporter, systemPrompt);
        if (folder === undefined) report.lacksTranscript();
        watch(query as Query, new QueryWatcher(backlog, report, runtime.onExit), patcher);
      },
    });

    const wrappers = {
      query: patcher.wrap(exports.query as Entry, (_, [params]) =>
        plan(folderOf(params?.options), systemPromptIn(params?.options)),
      ),
    };
    for (const [name, method] of Object.entries(EARLY_STARTS).filter(([name]) => name in exports)) {
      const wrapper = patcher.wrap(exports[name] as Entry, (_, [params]) => {
        const folder = folderOf(params?.options);
        const systemPrompt = systemPromptIn(params?.options);
        const planQuery = (_: unknown, [claim]: readonly unknown[]) =>
          plan(folder, [...systemPrompt, ...systemPromptIn(fieldsOf(fieldsOf(claim).options))]);
        return { returned: (started) => patcher.method(started as object, method, planQuery) };
      });
      Object.assign(wrappers, { [name]: wrapper });
    }
    return wrappers;
  },
});

/** In place, so that the app has the SDK's own object. No hook is added: the user would see it run. */
function watch(query: Query, watcher: QueryWatcher, patcher: Patcher): void {
  observeIterator(query[Symbol.asyncIterator](), {
    yielded: (message) => watcher.read(message),
    ended: () => watcher.stopped(),
    threw: (error) => watcher.stopped(String(error)),
  });
  // An app that closes a query need not read on.
  for (const name of ['close', Symbol.asyncDispose].filter((name) => name in query))
    patcher.method(query, name, () => void watcher.closed());
}
