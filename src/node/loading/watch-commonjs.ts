import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as RequireInTheMiddle from 'require-in-the-middle';
import { guard } from '../../base/guard.js';
import type { ModuleExports } from '../../observer/adapter.js';
import type { OnModule } from './loader.js';
import { ownRequire } from './own-require.js';
import { packageFolder, packageOf, withSlashes } from './packages.js';
import type { Targets } from './targets.js';

export function watchRequires({ specifiers, files }: Targets, onModule: OnModule): void {
  const { Hook }: typeof RequireInTheMiddle = ownRequire()('require-in-the-middle');
  const targets = new Set([...specifiers, ...files]);
  new Hook(
    [...specifiers, ...files.map(packageOf)],
    { internals: true },
    <Exports>(exports: Exports, name: string, folder?: string): Exports => {
      const target = withSlashes(name);
      if (!targets.has(target)) return exports;
      return (
        (guard(() => patched(exports as ModuleExports, target, folder, onModule)) as Exports | undefined) ?? exports
      );
    },
  );
}

/** Patches each copy of the targets that was required before us, and loads none. */
export function patchRequireCache({ specifiers, files }: Targets, onModule: OnModule): void {
  const { cache } = ownRequire();
  const required = Object.keys(cache);
  for (const target of [...specifiers, ...files]) {
    const packageName = packageOf(target);
    for (const folder of new Set(required.map((file) => packageFolder(file, packageName)))) {
      if (!folder) continue;
      guard(() => {
        const file = files.includes(target)
          ? join(folder, target.slice(packageName.length))
          : createRequire(join(folder, 'package.json')).resolve(target);
        const module = cache[file];
        if (!module?.loaded) return;
        module.exports = patched(module.exports, target, folder, onModule);
      });
    }
  }
}

/** The same object where it can be changed; else a copy, since compilers export through getters that are final. */
function patched(
  exports: ModuleExports,
  target: string,
  folder: string | undefined,
  onModule: OnModule,
): ModuleExports {
  const refused: PropertyDescriptorMap = {};
  for (const [name, value] of Object.entries(onModule(exports, target, folder) ?? {})) {
    if (exports[name] === value) continue;
    const descriptor = { value, enumerable: true, writable: true, configurable: true };
    if (!Reflect.defineProperty(exports, name, descriptor)) refused[name] = descriptor;
  }
  if (Object.keys(refused).length === 0 || typeof exports === 'function') return exports;
  return Object.create(Object.getPrototypeOf(exports), { ...Object.getOwnPropertyDescriptors(exports), ...refused });
}
