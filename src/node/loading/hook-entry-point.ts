import { pathToFileURL } from 'node:url';
import { ownRequire } from './own-require.js';

/**
 * What `createHook` needs to find its library. We make a hook of our own because the ready-made ones are singletons:
 * our `include` list would also narrow the hook of an app that registers one, and blind its other instrumentations.
 */
export const hookEntryPoint = (): { url: string } => ({
  url: pathToFileURL(ownRequire().resolve('import-in-the-middle/hook.mjs')).href,
});
