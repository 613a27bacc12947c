// The proxy's side of the engine: it shows the observer each exchange, and records what that tells.

import type { IncomingMessage } from 'node:http';
import { guard } from '../../base/guard.js';
import { stringOf } from '../../base/values.js';
import { fileArchive } from '../../node/archive/file-archive.js';
import { Exchange } from '../../node/transports/exchange.js';
import { wireKitOf } from '../../node/transports/kit.js';
import { Observer } from '../../observer/observer.js';
import { attachSink } from '../../sinks/attached.js';
import { Recorder, type RecordingOutput } from '../record/recorder.js';
import { takeNote } from '../record/run-folder.js';
import { RunOutput } from '../record/run-output.js';
import { SpanExport } from './export.js';
import type { Witness } from './server.js';

const UNREAD_WEBSOCKET =
  'A WebSocket passed through unread, so its model calls are not recorded. Have the agent use HTTP, if it can.';

export interface WitnessOptions {
  /** Where content is kept, if anywhere. */
  readonly archiveDir: string | undefined;
  readonly pinned: readonly string[];
}

export class RecordingWitness implements Witness {
  readonly #observer = Observer.shared({ adapters: [] });
  readonly #kit = wireKitOf(this.#observer);
  readonly #folder: string;
  readonly #output: RecordingOutput;
  readonly #export: SpanExport | undefined;
  readonly #isRecordedElsewhere = new WeakMap<object, boolean>();

  /** `folder` is the run's. */
  constructor(folder: string, { archiveDir, pinned }: WitnessOptions) {
    const files = new RunOutput(folder);
    this.#folder = folder;
    this.#export = SpanExport.fromEnvironment((message) => files.note('problem', message));
    this.#output = {
      append: (lines) => {
        files.append(lines);
        this.#export?.send(lines);
      },
      draft: (span, lines) => files.draft(span, lines),
      note: (kind, text) => files.note(kind, text),
    };
    attachSink(new Recorder(this.#output));
    this.#observer.join({
      config: { pinned, archive: archiveDir === undefined ? undefined : fileArchive(archiveDir) },
    });
  }

  exchangeOf({ method, headers, socket }: IncomingMessage, url: string): Exchange | undefined {
    return guard(() => {
      // Under `record`, a Node process reports its own calls, and leaves a note for each connection that it opens.
      const isRecorded =
        this.#isRecordedElsewhere.get(socket) ?? takeNote(this.#folder, 'port', String(socket.remotePort));
      this.#isRecordedElsewhere.set(socket, isRecorded);
      return isRecorded ? undefined : Exchange.of(this.#kit, method, url, (name) => stringOf(headers[name]));
    });
  }

  passedWebSocket(): void {
    this.#output.note('problem', UNREAD_WEBSOCKET);
  }

  failed(cause: string): void {
    this.#output.note('failure', cause);
  }

  async flush(): Promise<void> {
    await this.#observer.flush();
    await this.#export?.flush();
  }
}
