import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { vi } from 'vitest';

/** Whether to skip a program's tests. */
export const skipsWithout = (program: string) => spawnSync(program, ['--help']).error !== undefined;

export const eventually = <Result>(check: () => Promise<Result>) =>
  vi.waitFor(check, { timeout: 60_000, interval: 200 });

export async function serve(listener?: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

/** All are held until the last is chosen, so that no two are the same. */
export async function freeAddresses(count: number) {
  const servers = await Promise.all(Array.from({ length: count }, () => serve()));
  await Promise.all(servers.map((server) => server.stop()));
  return servers.map((server) => server.address);
}

/** Starts a server, and gives the function that stops it. It inherits no setting from the environment. */
export async function start(program: string, args: string[], readyUrl: string, env = {}) {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  const stop = async () => {
    child.kill('SIGKILL');
    await closed;
  };
  try {
    await eventually(async () => {
      if (child.exitCode === null && !(await fetch(readyUrl)).ok) throw new Error('Not ready');
    });
    if (child.exitCode !== null) throw new Error(`Exited with ${child.exitCode}`);
  } catch (cause) {
    await stop();
    throw new Error(`${program} did not start:\n${log}`, { cause });
  }
  return stop;
}

export async function readData(url: string) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).data;
}

/** The queries in the manual's blocks of that language, which blank lines separate, without their comments. */
export const documentedQueries = (language: string) =>
  [...readFileSync('docs/backends.md', 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))]
    .flatMap(([, block = '']) => block.split('\n\n'))
    .map((query) => query.replace(/^#.*\n/gm, '').trim());
