import { createRequire } from 'node:module';

/**
 * A `require` that bundlers do not follow: the hook libraries are CommonJS that fails to load inside an ESM bundle.
 * Compiled to CommonJS, this file has no `import.meta.url`.
 */
export const ownRequire = (): NodeJS.Require => createRequire(import.meta.url ?? __filename);
