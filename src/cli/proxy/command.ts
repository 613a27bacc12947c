import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { PACKAGE_NAME } from '../../base/version.js';
import { DEFAULT_FOLDER, parseCommand, RECORDINGS, requireFolder, UserError } from '../command.js';
import { PIN_HELP, PIN_OPTION, pinsOf } from '../pins.js';
import { endLike } from '../record/child.js';
import { endRun } from '../record/end-run.js';
import { makeRunFolder, newRunPath } from '../record/run-folder.js';
import { say } from '../terminal.js';
import { OWN_NAME, startProxy } from './server.js';
import { upstreamOf } from './upstream.js';
import { RecordingWitness } from './witness.js';

const DEFAULT_PORT = 4320;

const HELP = `Usage: ${PACKAGE_NAME} proxy --upstream URL [options]

Forwards from loopback to that one address until it is stopped, and writes what the requests
forget to ${DEFAULT_FOLDER}/${RECORDINGS}/<run>/. Give your agent its address as the base URL.

  --upstream URL  The base URL that the agent had, such as https://api.openai.com/v1
  --port N        ${DEFAULT_PORT} by default; 0 takes a free one
  --archive       Also keep the removed items and the summaries, for \`lost\`,
                  \`explain\` and \`show\`. They are conversation content.
  --pin TEXT      ${PIN_HELP}
  --dir FOLDER    Write there in place of ${DEFAULT_FOLDER}
  -h, --help      Show this text

With OTEL_EXPORTER_OTLP_ENDPOINT set, it also sends its spans there.
Exit codes: 2 if it does not start. Otherwise it ends by the signal that stops it.`;

const options = {
  upstream: { type: 'string' },
  port: { type: 'string', default: String(DEFAULT_PORT) },
  archive: { type: 'boolean' },
  pin: PIN_OPTION,
  dir: { type: 'string', default: DEFAULT_FOLDER },
} as const;

/** The listeners stay, so that a second Ctrl-C does not cut off the last line. */
const stopSignal = (): Promise<NodeJS.Signals> =>
  new Promise((stopped) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, stopped);
  });

export async function run(args: string[]): Promise<number> {
  const { upstream: given, port, archive, pin, dir } = parseCommand({ args, options }, HELP).values;
  if (!given) throw new UserError('proxy needs the address to forward to, as in: --upstream https://api.openai.com/v1');
  const upstream = upstreamOf('--upstream', given);
  if (upstream.search)
    throw new UserError('--upstream takes no query. Let the agent send it: each request keeps its own.');
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) throw new UserError('--port takes a number from 0 to 65535.');
  if (OWN_NAME.test(upstream.hostname) && Number(upstream.port) === Number(port) && Number(port) > 0)
    throw new UserError('--upstream is the proxy’s own address. Give it the base URL that the agent had before.');
  requireFolder(dir);
  const pinned = pinsOf(pin);

  const folder = makeRunFolder(newRunPath(dir));
  const witness = new RecordingWitness(folder, { archiveDir: archive ? resolve(dir) : undefined, pinned });
  const stopped = stopSignal();
  const proxy = await startProxy(upstream, Number(port), witness).catch(({ code }) => {
    rmSync(folder, { recursive: true });
    throw new UserError(`The proxy cannot listen on port ${port} (${code}). Choose another with --port.`);
  });
  process.stderr.on('error', () => {});
  const target = upstream.origin + upstream.pathname.replace(/\/$/, '');
  say(
    `Forwarding http://127.0.0.1:${proxy.port} to ${target}. Use the first as the agent's base URL. Stop with Ctrl-C.`,
  );

  const signal = await stopped;
  proxy.close();
  await witness.flush();
  await endRun(folder, dir, 'proxy');
  return endLike({ signal });
}
