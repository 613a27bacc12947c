import { fileURLToPath } from 'node:url';

// This file runs from bench/ and, bundled into the workers, from bench/out/.
export const ROOT: string = fileURLToPath(import.meta.url).replace(/bench[\\/](?:out[\\/])?[^\\/]+$/, '');
export const PEERS_FOLDER = `${ROOT}bench/peers/`;

export const OURS = 'otel-compaction';
export const WITH_REGISTER: readonly string[] = ['--import', `${OURS}/register`];

export interface Peer {
  readonly label: string;
  readonly name: string;
  /** Where the newest `openai` that it supports is installed. */
  readonly sdkFolder: string;
  readonly readsContent?: true;
}

export const PEERS: readonly Peer[] = [
  { label: 'OpenTelemetry', name: '@opentelemetry/instrumentation-openai', sdkFolder: PEERS_FOLDER },
  { label: 'Traceloop', name: '@traceloop/instrumentation-openai', sdkFolder: PEERS_FOLDER, readsContent: true },
  {
    label: 'OpenInference',
    name: '@arizeai/openinference-instrumentation-openai',
    sdkFolder: ROOT,
    readsContent: true,
  },
];
