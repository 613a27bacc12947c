import type { WireKit } from '../../../instrumentations/fetch/upload.js';
import type { Reporter } from '../../observer/reporter.js';
import { decompressing } from './decompress.js';

/** What the transports need of Node. */
export const wireKitOf = (reporter: Reporter): WireKit => ({
  reporter,
  decompress: decompressing((message) => reporter.cannotInstrument(message)),
});
