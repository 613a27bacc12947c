/** What import-in-the-middle builds its own two entry points from. It ships no types for it. */
declare module 'import-in-the-middle/create-hook.mjs' {
  export function createHook(entryPoint: { readonly url: string }): {
    applyOptions(options: { readonly include: readonly (string | RegExp)[] }): void;
    readonly resolve: unknown;
    readonly load: unknown;
    readonly resolveSync: unknown;
    readonly loadSync: unknown;
  };
}
