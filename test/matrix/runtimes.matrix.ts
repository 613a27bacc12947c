import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { startModelServer } from '../support/model-server.js';
import { exec, installedApp } from './installed-app.js';

/** `.ci/install-programs` puts them beside the Node of this run, unless the machine has its own. */
const PATH = `${dirname(process.env.OTEL_COMPACTION_TEST_NODE ?? '.')}:${process.env.PATH}`;
const RUNTIMES = {
  bun: ['run', '--no-install'],
  deno: ['run', '--no-remote', '--allow-env', '--allow-read', '--allow-sys', '--allow-net=127.0.0.1'],
};
const READS = {
  json: 'await response.json()',
  text: 'JSON.parse(await response.text())',
  arrayBuffer: 'JSON.parse(new TextDecoder().decode(await response.arrayBuffer()))',
  'a clone': 'await response.clone().json()',
  'its stream':
    'JSON.parse((await Array.fromAsync(response.body)).map((bytes) => new TextDecoder().decode(bytes)).join(""))',
};

const loop = (read: string) => `
import { CompactionInstrumentation } from 'otel-compaction';
const records = [];
const compaction = new CompactionInstrumentation({ onCompaction: (record) => records.push(record) });
const history = [];
for (let turn = 0; turn < 6; turn++) {
  history.push({ role: 'user', content: 'Question ' + turn + ' on the trip?' });
  const body = JSON.stringify({ model: 'small', messages: history.slice(-5) });
  const response = await fetch(process.argv[2] + '/v1/chat/completions', { method: 'POST', body });
  history.push((${read}).choices[0].message);
}
await compaction.flush();
console.log(JSON.stringify(records));`;

describe.each(Object.entries(RUNTIMES))('on %s', (runtime, args) => {
  const app = installedApp({ '@opentelemetry/api': '1.9.1' });

  test.each(Object.entries(READS))('the main entry sees a reply that is read by %s', async (_, read) => {
    const server = await startModelServer(({ number }) => prose(number, 12));
    onTestFinished(server.close);
    const env = { PATH, HOME: join(app.folder, 'home'), DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };
    const { stdout, stderr } = await exec(runtime, [...args, app.write('loop.mjs', loop(read)), server.url], {
      cwd: app.folder,
      env,
    });

    const counts = server.requests
      .slice(2, 5)
      .map(({ usage }) => ({ itemsRemoved: 2, previousInputTokens: usage.inputTokens }));
    expect([JSON.parse(stdout), stderr]).toMatchObject([counts, '']);
  });
});
