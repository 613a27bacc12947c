import { guard } from '../../base/guard.js';
import type { Adapter } from '../../observer/adapter.js';
import type { Loader, OnModule } from './loader.js';
import { installedVersion, isOlder } from './packages.js';
import { targetsOf } from './targets.js';
import { warnOfUnseen } from './unseen.js';
import { patchRequireCache, watchRequires } from './watch-commonjs.js';
import { watchImports } from './watch-esm.js';

/** Hands the adapters' modules to `loader` as the app loads them. Call it once per process: it cannot be undone. */
export function watchModules(adapters: readonly Adapter[], loader: Loader): void {
  const targets = targetsOf(adapters);
  /** Warnings that may yet fall due, since an option may be set after the SDK has loaded. */
  const atExit = new Map<string, () => boolean>();
  const ownerOf = (target: string): Adapter | undefined =>
    adapters.find(({ modules, files }) => modules.includes(target) || files?.includes(target));

  const onModule: OnModule = (exports, target, folder) => {
    const adapter = ownerOf(target);
    if (!adapter) return undefined;
    const version = folder && guard(() => installedVersion(folder));
    if (!version || !isOlder(version, adapter.oldestVersion)) return loader.patch(adapter, exports);

    loader.passOver(adapter);
    // What an option has to switch on is not seen in requests, and nor is what another process sends.
    const showsRequests = !adapter.optIn && !adapter.wasUsed;
    const isUnseen = (): boolean => loader.isEnabled && loader.isWanted(adapter) && !(showsRequests && loader.infers);
    const otherwise = adapter.withoutUpgrading ? `, or ${adapter.withoutUpgrading}` : '';
    const message = `${adapter.name} ${version} is not instrumented. Upgrade it to ${adapter.oldestVersion} or later${otherwise}.`;
    if (isUnseen()) loader.cannotInstrument(message);
    else atExit.set(message, isUnseen);
    return undefined;
  };

  // Each can fail alone: a bundle may have been deployed without the hook libraries.
  guard(() => patchRequireCache(targets, onModule));
  guard(() => watchRequires(targets, onModule));
  guard(() => watchImports(targets, onModule));
  process.once('exit', () =>
    guard(() => {
      for (const [message, isUnseen] of atExit) if (isUnseen()) loader.cannotInstrument(message, true);
      warnOfUnseen(adapters, loader);
    }),
  );
}
