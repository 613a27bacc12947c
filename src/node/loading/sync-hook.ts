import { isBuiltin } from 'node:module';
import type * as CreateHook from 'import-in-the-middle/create-hook.mjs';
import { hookEntryPoint } from './hook-entry-point.js';
import { ownRequire } from './own-require.js';
import { commonUrl, withOwnUrl } from './wrapper-url.js';

type Next<Result> = (target: string, context: object) => Result;
type Step<Result> = (target: string, context: object, next: Next<Result>) => Result;
type Resolve = Step<{ readonly url: string }>;

/** What `registerHooks` takes, to wrap the modules of `include`. */
export function syncHook(include: readonly (string | RegExp)[]): { resolve: Resolve; load: Step<unknown> } {
  const { createHook }: typeof CreateHook = ownRequire()('import-in-the-middle/create-hook.mjs');
  const hook = createHook(hookEntryPoint());
  hook.applyOptions({ include });

  return {
    resolve(specifier, context, next) {
      // The hook takes a built-in with no parent, as `node -e` and the REPL ask for, for a CommonJS entry file.
      if (isBuiltin(specifier)) return next(specifier, context);
      let inner: string | undefined;
      const resolved = (hook.resolveSync as Resolve)(specifier, context, (...args) => {
        const result = next(...args);
        inner ??= result.url;
        return result;
      });
      return withOwnUrl(resolved, inner);
    },
    load: (url, context, next) => (hook.loadSync as Step<unknown>)(commonUrl(url), context, next),
  };
}
