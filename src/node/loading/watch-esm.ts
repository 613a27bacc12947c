import type * as ImportInTheMiddle from 'import-in-the-middle';
import { guard } from '../../base/guard.js';
import type { OnModule } from './loader.js';
import { ownRequire } from './own-require.js';
import { packageOf, withSlashes } from './packages.js';
import type { Targets } from './targets.js';
import { patchRequireCache, watchRequires } from './watch-commonjs.js';

const LIBRARY = 'import-in-the-middle';

/** Hears only of imports that pass through a loader hook, ours or the app's, but also of earlier ones. */
export function watchImports({ specifiers, files }: Targets, onModule: OnModule): void {
  const patch = (exports: ImportInTheMiddle.Namespace, target: string, folder: unknown): void => {
    guard(() => Object.assign(exports, onModule(exports, target, typeof folder === 'string' ? folder : undefined)));
  };
  const heard = new Set<unknown>();
  const listenTo = (library: object): undefined => {
    // Its oldest versions export the class alone.
    const { Hook = library as typeof ImportInTheMiddle.Hook } = library as Partial<typeof ImportInTheMiddle>;
    if (heard.has(Hook)) return;
    heard.add(Hook);
    new Hook([...specifiers], patch);
    // Apart, since with `internals` its older versions name a package's entry by its file too.
    new Hook([...new Set(files.map(packageOf))], { internals: true }, (exports, name, folder) => {
      const target = withSlashes(name);
      if (files.includes(target)) patch(exports, target, folder);
    });
  };
  listenTo(ownRequire()(LIBRARY));
  // One hook wraps a module, and tells only its own copy of the library. Another instrumentation may bring its own.
  const copies = { specifiers: [LIBRARY], files: [] };
  patchRequireCache(copies, listenTo);
  watchRequires(copies, listenTo);
}
