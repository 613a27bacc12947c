// Every version of import-in-the-middle gives its wrapper of a module the same URL. Under that one, Node would serve
// ours from its cache in place of the wrapper of a hook that comes later, and so blind that hook.
const COMMON = '?iitm=true';
const OURS = `${COMMON}&otel-compaction=true`;

/** `inner` is the URL that the rest of the chain gave, which may be another hook's wrapper already. */
export const withOwnUrl = <Resolved extends { url: string }>(resolved: Resolved, inner?: string): Resolved =>
  resolved.url === inner + COMMON ? { ...resolved, url: inner + OURS } : resolved;

export const commonUrl = (url: string): string => url.replace(OURS, COMMON);
