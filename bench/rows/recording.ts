// The commands that watch a program from outside.
import { ok } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { COMMAND, command, inScratch, MEASURED_NODE, medianRuns, timed } from '../command-line.js';
import { interleave, median, megabytes, type Row } from '../figures.js';
import { env, workerFile } from '../processes.js';
import { listTurns, type Send } from '../workloads/client-turns.js';
import { serveModel } from '../workloads/model-server.js';

const [WARM_UP_CALLS, CALLS] = [100, 200];
/** The model takes this long to begin, and the app to call again. */
const PAUSE_MS = 20;

async function* archivingWindow(folder: string): AsyncIterable<Row> {
  const app = [...MEASURED_NODE, workerFile('window-app'), await serveModel()];
  const [bare, recorded] = await medianRuns([
    () => timed(app, folder),
    () => timed([process.execPath, COMMAND, 'record', '--archive', '--', ...app], folder),
  ]);
  const { printed } = await command(folder, 'report');
  ok(printed.includes('999'), printed);
  const ratio = recorded.seconds / bare.seconds;
  yield {
    work: '`record --archive` on a window of 400 KB, for 1,000 turns',
    ours: `${ratio.toFixed(1)}×, ${megabytes(recorded.bytes)}`,
    beside: `bare ${bare.seconds.toFixed(1)} s, ${megabytes(bare.bytes)}`,
    target: '≤ 2×, and 100 MB more',
    isMet: ratio <= 2 && recorded.bytes <= bare.bytes + 100e6,
  };
}

/** A conversation whose every turn gives the milliseconds to the first byte of its reply. */
async function turnsAt(address: string): Promise<() => Promise<number>> {
  let waited = Number.NaN;
  const send: Send = async (input) => {
    const body = Buffer.from(JSON.stringify({ model: 'gpt-5', input, stream: true }));
    const began = performance.now();
    const [reply] = await once(request(`${address}/v1/responses`, { method: 'POST' }).end(body), 'response');
    await once(reply, 'readable');
    waited = performance.now() - began;
    return JSON.parse((await text(reply)).split('data: ').at(-1) as string).response.output;
  };
  const prepare = await listTurns(send, 300)('');
  return async () => {
    await prepare()();
    await setTimeout(PAUSE_MS);
    return waited;
  };
}

async function* proxying(cwd: string): AsyncIterable<Row> {
  const upstream = await serveModel(60, PAUSE_MS);
  const proxy = spawn(process.execPath, [COMMAND, 'proxy', '--upstream', upstream, '--port', '0'], { cwd, env });
  try {
    const [said] = await Promise.race([once(proxy.stdout, 'data'), once(proxy.stderr, 'data')]);
    const address = String(said)
      .match(/http:\/\/127\.0\.0\.1:\d+/g)
      ?.find((each) => each !== upstream);
    ok(address, String(said));
    const lanes = [await turnsAt(upstream), await turnsAt(address)];
    const waits = await interleave(lanes, WARM_UP_CALLS + CALLS, (turn) => turn());
    const [direct = 0, proxied = 0] = waits.map((all) => median(all.slice(WARM_UP_CALLS)));
    yield {
      work: 'The proxy, to the first byte of a streamed call of 400 KB',
      ours: `${(proxied - direct).toFixed(1)} ms more`,
      beside: `direct ${direct.toFixed(1)} ms`,
      target: 'under 2 ms more',
      isMet: proxied - direct < 2,
    };
  } finally {
    proxy.kill();
    await once(proxy, 'exit');
  }
}

export async function* recording(): AsyncIterable<Row> {
  yield* inScratch(proxying);
  yield* inScratch(archivingWindow);
}
