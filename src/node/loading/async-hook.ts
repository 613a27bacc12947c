// Runs on Node's loader thread, where the synchronous hooks are not available.
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { createHook } from 'import-in-the-middle/create-hook.mjs';
import { hookEntryPoint } from './hook-entry-point.js';
import { installedVersion, isOlder } from './packages.js';
import { commonUrl, withOwnUrl } from './wrapper-url.js';

/** Older versions wrap every module, and lose track of one that we have marked first. We hear of it from them. */
const FIRST_SELECTIVE_VERSION = '1.9.0';

const hook = createHook(hookEntryPoint());
let hasGivenWay = false;

export const initialize = hook.applyOptions;

export const load: LoadHook = (url, context, next) => (hook.load as LoadHook)(commonUrl(url), context, next);

/** A hook that is registered after ours is itself resolved through ours. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  if (hasGivenWay) return next(specifier, context);
  let inner: string | undefined;
  const resolved = await (hook.resolve as ResolveHook)(specifier, context, async (...args) => {
    const result = await next(...args);
    inner ??= result.url;
    return result;
  });
  hasGivenWay ||= wrapsAll(resolved.url);
  return withOwnUrl(resolved, inner);
};

function wrapsAll(url: string): boolean {
  if (!url.endsWith('/import-in-the-middle/hook.mjs')) return false;
  try {
    const version = installedVersion(fileURLToPath(new URL('.', url)));
    return version !== undefined && isOlder(version, FIRST_SELECTIVE_VERSION);
  } catch {
    return false;
  }
}
