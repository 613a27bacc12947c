// A test file's imports are all loaded before any of them runs, so no module hook sees the SDKs among them. A client
// that the app made as it loaded may also have taken `fetch` before we wrapped it.

import { Session } from 'node:inspector';
import { adapters } from '../../../instrumentations/index.js';
import { guard } from '../../base/guard.js';
import { entryOf } from '../../observer/adapter.js';
import { packageOf } from '../loading/packages.js';

/** Node has no list of the ES modules that it has loaded, but a debugger is told of each as it attaches. */
function loadedModuleUrls(): string[] {
  const urls: string[] = [];
  const session = new Session();
  session.connect();
  try {
    session.on('Debugger.scriptParsed', ({ params }) => params.isModule && urls.push(params.url));
    session.post('Debugger.enable');
  } finally {
    session.disconnect();
  }
  return urls;
}

/** The SDKs that the process has imported already. It loads no other. */
export async function loadedSdks(): Promise<object[]> {
  const urls = guard(loadedModuleUrls) ?? [];
  const entries = adapters
    .map(entryOf)
    .filter((entry) => urls.some((url) => url.includes(`/node_modules/${packageOf(entry)}/`)));
  const imports = await Promise.allSettled(entries.map((entry) => import(entry)));
  return imports.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
}
