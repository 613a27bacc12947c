import { UserError } from '../command.js';

/** `name` is the flag or the variable. The error does not repeat the value, which may hold a key. */
export function upstreamOf(name: string, value: string): URL {
  const url = URL.parse(value);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new UserError(`${name} must be an address that begins with http:// or https://`);
}
