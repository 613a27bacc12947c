/**
 * Whether this is what an API hands out while no provider is registered. Each copy of an API has its own, which hears
 * of none that is registered through another; and from 1.10 the ESM and CommonJS builds are two copies.
 */
export function isPlaceholder(provider: object | undefined): boolean {
  const { constructor: kind, _delegate: delegate } = Object(provider);
  return !delegate && /^(Proxy(Tracer|Logger)|NoopMeter)Provider$/.test(kind?.name);
}

/** The provider, if it was chosen in place of the global one. */
export const unlessGlobal = <Provider extends object>(provider: Provider, global: object): Provider | undefined =>
  provider === global || isPlaceholder(provider) ? undefined : provider;
