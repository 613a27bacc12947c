import type * as Inspector from 'node:inspector';
import { ownRequire } from './own-require.js';

/**
 * The URLs of the scripts that this thread has compiled. Node does not show its ESM cache, but V8 lists every script
 * to a debugger that attaches. The session is in-process, opens no port, and is over when this returns.
 */
export function compiledScripts(): string[] {
  const { Session }: typeof Inspector = ownRequire()('node:inspector');
  const session = new Session();
  const urls: string[] = [];
  session.connect();
  try {
    session.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
    session.post('Debugger.enable');
  } finally {
    session.disconnect();
  }
  return urls;
}
