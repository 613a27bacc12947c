import Module from 'node:module';
import { isMainThread, parentPort } from 'node:worker_threads';
import { ownRequire } from './own-require.js';
import { syncHook } from './sync-hook.js';
import type { Targets } from './targets.js';

/** `--require` also preloads us into the thread that runs asynchronous loader hooks, where no app runs. */
export const isLoaderThread = (): boolean => !isMainThread && parentPort === null;

/** Routes later imports of `targets`, and of nothing else, through import-in-the-middle. */
export function installLoaderHook({ specifiers, files }: Targets, asyncHook: URL): void {
  const include = [...specifiers, ...files.map(urlPattern)];
  if (supportsSyncHooks()) {
    (Module as unknown as SyncHooks).registerHooks(syncHook(include));
  } else {
    Module.register(asyncHook, { data: { include } });
  }
}

/** Matches the file in any installed copy of its package. Another loader may have added a query. */
const urlPattern = (file: string): RegExp => new RegExp(`/node_modules/${file.replaceAll('.', '\\.')}(\\?|$)`);

/** Missing from the types of Node 20. */
interface SyncHooks {
  registerHooks(hooks: { resolve: unknown; load: unknown }): void;
}

/** Each Node that has `registerHooks` can also `require` an ES module. */
const supportsSyncHooks = (): boolean =>
  'registerHooks' in Module && ownRequire()('import-in-the-middle/supports-sync-hooks.mjs').supportsSyncHooks();
