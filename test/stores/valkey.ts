// Real servers on loopback, and a proxy that measures or spoils what goes to one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { inject, vi } from 'vitest';
import { freeAddresses, skipsWithout } from '../backends/programs.js';

export const lacksValkey = skipsWithout('valkey-server');
const HOST = '127.0.0.1';

const freePorts = async (count: number) => (await freeAddresses(count)).map((address) => Number(address.split(':')[1]));

export async function startValkey(args: string[] = [], at?: number) {
  const port = at ?? (await freePorts(1))[0];
  const dir = mkdtempSync(join(inject('sharedFolder'), 'valkey-'));
  const child = spawn('valkey-server', ['--bind', HOST, '--port', `${port}`, '--save', '', '--dir', dir, ...args]);
  const closed = once(child, 'close');
  let log = '';
  await new Promise((ready, failed) => {
    child.stdout.on('data', (chunk) => {
      log += chunk;
      if (log.includes('Ready to accept')) ready(undefined);
    });
    closed.then(() => failed(new Error(`valkey-server did not start:\n${log}`)));
  });
  const admin = new Redis(port, HOST);
  return {
    port,
    admin,
    async stop() {
      admin.disconnect();
      child.kill('SIGKILL');
      await closed;
    },
  };
}

export type Valkey = Awaited<ReturnType<typeof startValkey>>;

export async function startCluster() {
  const ports = await freePorts(6);
  const busOf = (node: number) => `${ports[3 + node]}`;
  const nodes = await Promise.all(
    [0, 1, 2].map((node) => startValkey(['--cluster-enabled', 'yes', '--cluster-port', busOf(node)], ports[node])),
  );
  const bounds = [0, 5461, 10_922, 16_384];
  for (const [node, { admin }] of nodes.entries()) {
    await admin.call('CLUSTER', 'ADDSLOTSRANGE', bounds[node], bounds[node + 1] - 1);
    await admin.call('CLUSTER', 'MEET', HOST, ports[(node + 1) % 3], busOf((node + 1) % 3));
  }
  await vi.waitUntil(
    async () =>
      (await Promise.all(nodes.map(({ admin }) => admin.cluster('INFO')))).every((info) => info.includes('state:ok')),
    { timeout: 60_000, interval: 100 },
  );
  return { port: ports[0], nodes, stop: () => Promise.all(nodes.map((node) => node.stop())) };
}

/** While it is stalled, the server's answers wait in it. */
export async function startProxy(target: number) {
  const sockets = new Set<Socket>();
  const seen = { bytes: 0 };
  let waiting: (() => void)[] | undefined;
  const server = createServer((client) => {
    const upstream = connect(target, HOST).setNoDelay();
    for (const socket of [client.setNoDelay(), upstream]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => [client.destroy(), upstream.destroy()]);
    }
    client.on('data', (chunk) => {
      seen.bytes += chunk.length;
      upstream.write(chunk);
    });
    upstream.on('data', (chunk) => (waiting ? waiting.push(() => client.write(chunk)) : client.write(chunk)));
  }).listen(0, HOST);
  await once(server, 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    seen,
    stall() {
      waiting = [];
    },
    resume() {
      for (const send of waiting ?? []) send();
      waiting = undefined;
    },
    stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
