// The app of examples/nextjs with more routes, built and served by Next.js, and exporting through @vercel/otel.
import { once } from 'node:events';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DefaultChatTransport, readUIMessageStream } from 'ai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readSignals } from '../../src/cli/otlp/read.js';
import { NODE, start } from '../cli/record-support.js';
import { MANIFEST, ROOT } from '../package/scratch-app.js';
import { questions } from './apps/questions.mjs';
import { expectSpansOfLosses, startModel } from './forgetting.js';
import { installedApp } from './installed-app.js';

const app = installedApp({
  ...Object.fromEntries(['@ai-sdk/openai', 'ai', 'zod'].map((name) => [name, MANIFEST.devDependencies[name]])),
  '@opentelemetry/api': '1.9.1',
  '@types/node': '22.20.8',
  '@types/react': '19.3.4',
  '@vercel/otel': '2.3.0',
  next: '16.5.3',
  react: '19.3.1',
  'react-dom': '19.3.1',
  typescript: '5.9.3',
});
const next = (args: string[], env = {}) =>
  start(app, [NODE, 'node_modules/next/dist/bin/next', ...args, 'nextjs'], { NEXT_TELEMETRY_DISABLED: '1', ...env });

async function startCollector() {
  const file = join(app.folder, app.write('spans.jsonl', ''));
  const server = createServer(async (request, response) => {
    appendFileSync(file, `${await text(request)}\n`);
    response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '50',
  };
  async function spans() {
    const signals = [];
    await readSignals([file], (signal) => void signals.push(signal));
    return signals.filter(({ kind }) => kind === 'span');
  }
  const countOf = (name: string) => readFileSync(file, 'utf8').split(`"name":"${name}"`).length - 1;
  return { env, spans, countOf };
}

async function serve(env) {
  const { child, ended, printed } = next(['start', '--hostname', '127.0.0.1', '--port', '0'], env);
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  const stop = () => child.kill() && ended;
  onTestFinished(async () => void (await stop()));
  await printed('Ready');
  return { url: /http:\/\/127\.0\.0\.1:\d+/.exec(output)[0], stop };
}

/** As `useChat` does: the browser holds the messages, and posts them all on each turn. */
async function chat(api: string, asked: string[]) {
  const transport = new DefaultChatTransport({ api });
  const messages = [];
  for (const [turn, text] of asked.entries()) {
    messages.push({ id: `question-${turn}`, role: 'user', parts: [{ type: 'text', text }] });
    const stream = await transport.sendMessages({ chatId: 'tour', trigger: 'submit-message', messages });
    let reply: object;
    for await (reply of readUIMessageStream({ stream, terminateOnError: true }));
    messages.push({ ...reply, id: `reply-${turn}` });
  }
}

describe.each([
  { name: 'all bundled', external: [] },
  { name: 'serverExternalPackages', external: ['ai', 'otel-compaction'] },
])('Next.js, $name', ({ external }) => {
  test('builds with no warning', async () => {
    cpSync(join(ROOT, 'examples/nextjs'), join(app.folder, 'nextjs'), { recursive: true });
    const config = { serverExternalPackages: external, turbopack: { root: app.folder } };
    app.write('nextjs/next.config.mjs', `export default ${JSON.stringify(config)};`);
    const { code, stdout, stderr } = await next(['build']).ended;
    expect(code, stdout + stderr).toBe(0);
    expect(stdout + stderr).not.toMatch(/warning|otel-compaction/i);
  });

  test.for([
    { name: 'slice', route: 'chat', asked: questions(6) },
    { name: 'pruneMessages', route: 'prune', asked: questions(7, { lookUpEvery: 2 }) },
    { name: 'prepareStep', route: 'step', asked: questions(7, { lookUpEvery: 2 }) },
    { name: 'ToolLoopAgent', route: 'agent', asked: questions(7, { lookUpEvery: 2 }) },
  ])('$name', async ({ route, asked }) => {
    const [model, collector] = [await startModel(), await startCollector()];
    const { url, stop } = await serve({ ...model.env, ...collector.env });
    await chat(`${url}/api/${route}`, asked);
    // A request's own span ends after those within it.
    await vi.waitUntil(() => collector.countOf(`POST /api/${route}`) === asked.length, 30_000);

    const spans = (await collector.spans()).filter(({ attributes }) => 'gen_ai.compaction.id' in attributes);
    expectSpansOfLosses(spans, model);
    expect(await (await fetch(`${url}/api/edge`)).text()).toBe('edge');
    expect((await stop()).stderr).toBe('');
  });
});
