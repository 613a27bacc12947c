import { guard } from '../../base/guard.js';
import type { Adapter } from '../../observer/adapter.js';
import type { Loader, OnModule } from './loader.js';
import { noteOutOfReach, noteReached, noteRequired, watchForMissedSdks } from './missed-sdks.js';
import { installedVersion, isOlder } from './packages.js';
import { targetsOf } from './targets.js';
import { patchRequireCache, watchRequires } from './watch-commonjs.js';
import { watchImports } from './watch-esm.js';

/** Hands the adapters' modules to `loader` as the app loads them. Call it once per process: it cannot be undone. */
export function watchModules(adapters: readonly Adapter[], loader: Loader): void {
  const targets = targetsOf(adapters);
  const ownerOf = (target: string): Adapter | undefined =>
    adapters.find(({ modules, files }) => modules.includes(target) || files?.includes(target));

  const onModule =
    (note: (adapter: Adapter) => void): OnModule =>
    (exports, target, folder) => {
      const adapter = ownerOf(target);
      if (!adapter) return undefined;
      note(adapter);
      const version = folder && guard(() => installedVersion(folder));
      if (!version || !isOlder(version, adapter.oldestVersion)) return loader.patch(adapter, exports);
      loader.watchOlder(adapter, exports);
      const message = `${adapter.name} ${version} is not instrumented. Upgrade it to ${adapter.oldestVersion} or later.`;
      if (loader.isWanted(adapter)) loader.cannotInstrument(message);
      // An option may be set after the SDK has loaded.
      else process.once('exit', () => guard(() => loader.isWanted(adapter) && loader.cannotInstrument(message, true)));
      return undefined;
    };

  // Each can fail alone: a bundle may have been deployed without the hook libraries.
  guard(() =>
    patchRequireCache(targets, onModule(noteRequired), (target) => noteOutOfReach(ownerOf(target) as Adapter)),
  );
  guard(() => watchRequires(targets, onModule(noteRequired)));
  guard(() => watchImports(targets, onModule(noteReached)));
  guard(() => watchForMissedSdks(adapters, loader));
}
