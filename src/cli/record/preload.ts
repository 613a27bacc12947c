// `record` has every Node process and worker require this before its own code.

import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../base/version.js';
import type * as Library from '../../node/index.js';
import { isLoaderThread } from '../../node/loading/loader-hook.js';
import { ownRequire } from '../../node/loading/own-require.js';
import { ENV_PROXY_PORTS } from '../../node/proxied.js';
import { storingEverything } from '../../sinks/archive/stores-everything.js';
import { attachedSink, attachSink } from '../../sinks/attached.js';
import { handingOverAtExit } from './handover.js';
import { Recorder } from './recorder.js';
import { ENV_ARCHIVE_FOLDER, ENV_PINS, ENV_RUN_FOLDER } from './run-folder.js';
import { RunOutput } from './run-output.js';

const OBSERVER_KEY = new RegExp(`^${PACKAGE_NAME}@(.+)\\.hub$`);

/** Another version has an observer of its own, which does not know this recorder. */
function noteOtherVersions(output: RunOutput): void {
  for (const key of Object.getOwnPropertySymbols(globalThis)) {
    const version = OBSERVER_KEY.exec(key.description ?? '')?.[1];
    if (!version || version === PACKAGE_VERSION) continue;
    output.note(
      'problem',
      `The app uses ${PACKAGE_NAME} ${version}, whose own calls and options ${PACKAGE_VERSION} cannot record. Run that version's command.`,
    );
  }
}

/** This process reports its own calls, so the proxies of `record --proxy` must not. They know it by its ports. */
function noteConnections(output: RunOutput, proxyPorts: readonly string[]): void {
  subscribe('net.client.socket', (message) => {
    const { socket } = message as { socket: Socket };
    socket.once('connect', () => {
      if (proxyPorts.includes(String(socket.remotePort))) output.note('port', String(socket.localPort));
    });
  });
}

function startRecording(folder: string, archiveFolder: string | undefined): void {
  const output = new RunOutput(folder);
  const recorder = new Recorder(output);
  attachSink(recorder);
  output.note('process', '');
  const proxyPorts = process.env[ENV_PROXY_PORTS];
  if (proxyPorts) noteConnections(output, proxyPorts.split(','));
  process.once('exit', () => noteOtherVersions(output));
  try {
    // By name, so that this file holds no second copy of the library.
    const require = ownRequire();
    require(`${PACKAGE_NAME}/register`);
    const { CompactionInstrumentation, fileArchive }: typeof Library = require(PACKAGE_NAME);
    const archive = archiveFolder && handingOverAtExit(fileArchive(archiveFolder), output, recorder);
    if (archive) new CompactionInstrumentation({ archive: storingEverything(archive) });
    const pins = process.env[ENV_PINS];
    if (pins) new CompactionInstrumentation({ pinned: JSON.parse(pins) });
  } catch (error) {
    output.note('problem', `The instrumentation did not load in Node ${process.version}: ${String(error)}`);
  }
}

const folder = process.env[ENV_RUN_FOLDER];
if (folder && !attachedSink() && !isLoaderThread()) startRecording(folder, process.env[ENV_ARCHIVE_FOLDER]);
