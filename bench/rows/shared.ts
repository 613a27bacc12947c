import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { createClient } from 'redis';
import type { Row } from '../figures.js';
import { startWorker } from '../processes.js';
import type { Load, Served } from '../workers/shared.js';

const HOST = '127.0.0.1';
const LOADS: readonly [work: string, load: Load][] = [
  ['grow from 40 items to 64', { items: 40, slides: false }],
  ['grow from 400 items to 424', { items: 400, slides: false }],
  ['slide at 40 items', { items: 40, slides: true }],
];

async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** `probe` is called just before and after the turns that count. */
async function serve<Reading>(load: Load, probe: () => Promise<Reading>): Promise<[Served, Reading, Reading]> {
  const worker = await startWorker('shared', load, []);
  try {
    const before = await probe();
    return [await worker.ask<Served>('run'), before, await probe()];
  } finally {
    worker.stop();
  }
}

export async function* shared(): AsyncIterable<Row> {
  const port = await freePort();
  const valkey = spawn('valkey-server', ['--bind', HOST, '--port', String(port), '--save', ''], { stdio: 'ignore' });
  await once(valkey, 'spawn');
  const admin = createClient({ socket: { host: HOST, port } }).on('error', () => {});
  try {
    await admin.connect();
    const info = async (): Promise<(name: string) => number> => {
      const text = await admin.info();
      return (name) => Number(new RegExp(`^${name}:(.+)`, 'm').exec(text)?.[1]);
    };
    const stored = (read: (name: string) => number): number => read('used_memory') - read('mem_clients_normal');
    const kilobytes = (bytes: number): string => `${(bytes / 1000).toFixed(1)} KB`;
    for (const [work, load] of LOADS) {
      const [inMemory] = await serve(load, async () => {});
      const [served, before, after] = await serve({ ...load, port }, info);
      await admin.sendCommand(['FLUSHALL', 'SYNC']);
      const bytes = (stored(after) - stored(await info())) / served.conversations;
      const each = (name: string): number => (after(name) - before(name)) / served.requests;
      const storeSeconds = each('used_cpu_user') + each('used_cpu_sys');
      yield {
        work: `On one Valkey, conversations that ${work}`,
        ours:
          `${kilobytes(bytes)} a conversation; a request sends ${kilobytes(each('total_net_input_bytes'))}, reads ` +
          `${kilobytes(each('total_net_output_bytes'))} and takes ${(1000 * storeSeconds).toFixed(2)} ms of Valkey's CPU, ` +
          `so ${(100 * Math.round(0.01 / storeSeconds)).toLocaleString('en-US')} requests a second on one core`,
        beside:
          `one app process: ${Math.round(served.requests / served.seconds)} requests a second, at ` +
          `${(served.cpuMs / served.requests).toFixed(1)} ms of CPU each; in memory ${(inMemory.cpuMs / inMemory.requests).toFixed(1)} ms`,
        target: 'every loss counted exactly',
        isMet: served.isExact,
      };
    }
  } finally {
    admin.destroy();
    valkey.kill();
  }
}
