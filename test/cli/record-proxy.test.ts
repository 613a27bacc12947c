// `proxy` and `record --proxy`, as installed. Every upstream is on loopback.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer, json, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { ROOT, scratchApps } from '../package/scratch-app.js';
import { startModelServer } from '../support/model-server.js';
import { CLI, NODE, record, recording, start } from './record-support.js';

const newApp = scratchApps();
const PYTHON = ['python3', join(ROOT, 'examples/proxy/agent.py')];
const KEY = 'sk-not-to-be-kept';
const NOWHERE = 'http://127.0.0.1:1';

async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

async function model() {
  const server = await startModelServer(({ number }) => prose(number, 12));
  onTestFinished(server.close);
  return server;
}

async function proxyTo(upstream: string, args: string[] = [], env = {}) {
  const app = newApp();
  const { child, ended } = start(app, [NODE, CLI, 'proxy', '--upstream', upstream, '--port', '0', ...args], env);
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = /http:\S+/.exec((await once(child.stderr, 'data'))[0])[0];
  return { app, url, stop: (signal = 'SIGTERM') => child.kill(signal as never) && ended };
}

const send = async (url: string, options = {}, body?: string | Buffer) =>
  (await once(request(url, options).end(body), 'response'))[0];
const envFor = (url: string) => ({ OPENAI_BASE_URL: url, OPENAI_API_KEY: KEY, no_proxy: '127.0.0.1' });
const allFilesOf = ({ folder }) =>
  readdirSync(join(folder, '.compaction'), { recursive: true, withFileTypes: true })
    .flatMap((each) => (each.isFile() ? readFileSync(join(each.parentPath, each.name), 'utf8') : []))
    .join();

describe('proxy', () => {
  test.each(['SIGINT', 'SIGTERM'])('records a Python script, keeps no key, and ends by %s', async (signal) => {
    const { url: upstream, requests } = await model();
    const { app, url, stop } = await proxyTo(`${upstream}/v1`, ['--archive']);
    expect((await start(app, PYTHON, envFor(url)).ended).code).toBe(0);
    await send(`${url}/chat/completions?key=${KEY}`, { method: 'POST' }, '{"messages":[]}').then(text);
    const ended = await stop(signal);

    expect(requests[0].path).toBe('/v1/chat/completions');
    expect(ended).toMatchObject({
      signal,
      stderr: expect.stringContaining('Recorded 6 model calls, 2 compactions (inferred)'),
    });
    expect((await app.node(CLI, 'explain', 'allergic')).stdout).toContain('lost by compaction');
    expect(allFilesOf(app) + ended.stderr).not.toContain(KEY);
  });

  test('warns of a lost --pin, as record --proxy does', async () => {
    const pin = ['--pin', 'allergic'];
    const { app, url, stop } = await proxyTo(`${(await model()).url}/v1`, pin);
    await start(app, PYTHON, envFor(url)).ended;
    await stop();
    const other = newApp();
    const env = {
      ...envFor(`${(await model()).url}/v1`),
      ANTHROPIC_BASE_URL: NOWHERE,
      GOOGLE_GEMINI_BASE_URL: NOWHERE,
    };
    await start(other, [NODE, CLI, 'record', '--proxy', ...pin, '--', ...PYTHON], env).ended;

    for (const each of [app, other])
      expect((await each.node(CLI, 'report')).stdout).toContain('pinned_text_lost: 1 time');
  });

  test('keeps one conversation across an agent’s restarts, and sends its spans to an OTLP endpoint', async () => {
    const exports = [];
    const collector = await listen(async (incoming, outgoing) => {
      exports.push([incoming.url, incoming.headers['x-team'], await json(incoming)]);
      outgoing.end('{}');
    });
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_HEADERS: 'x-team=a%20b' };
    const { app, url, stop } = await proxyTo((await model()).url, [], env);
    const history = [];
    for (let turn = 0; turn < 6; turn++) {
      history.push({ role: 'user', content: prose(50 + turn, 8) });
      const body = JSON.stringify({ model: 'm', messages: history.slice(-5) });
      history.push(
        (await json(await send(`${url}/v1/chat/completions`, { method: 'POST', agent: false }, body))).choices[0]
          .message,
      );
    }
    await stop();

    const { conversations } = JSON.parse((await app.node(CLI, 'report', '--json')).stdout);
    expect(conversations.map(({ compactions }) => compactions.length)).toEqual([3]);
    expect(exports).toMatchObject(Array(3).fill(['/v1/traces', 'a b', { resourceSpans: [{}] }]));
  });

  test('passes bytes, status and headers both ways as they are', async () => {
    const [sent, answered] = [gzipSync('{"messages":[]}'), Buffer.from([0, 255, 13, 10])];
    let seen: unknown;
    const upstream = await listen(async (incoming, outgoing) => {
      seen = [
        incoming.method,
        incoming.url,
        incoming.headers.host,
        incoming.rawHeaders.slice(2, 6),
        await buffer(incoming),
      ];
      outgoing
        .writeHead(418, 'Teapot', ['Set-Cookie', 'a', 'Set-Cookie', 'b', 'Content-Encoding', 'gzip'])
        .end(answered);
    });
    const { url } = await proxyTo(`${upstream.url}/base/`);
    const headers = { 'X-Api-Key': KEY, 'Content-Encoding': 'gzip' };
    const response = await send(
      url,
      { method: 'POST', path: '//elsewhere.invalid/chat/completions?a=%2F', headers },
      sent,
    );

    expect(seen).toEqual([
      'POST',
      '/base//elsewhere.invalid/chat/completions?a=%2F',
      new URL(upstream.url).host,
      Object.entries(headers).flat(),
      sent,
    ]);
    expect([
      response.statusCode,
      response.statusMessage,
      response.headers['set-cookie'],
      await buffer(response),
    ]).toEqual([418, 'Teapot', ['a', 'b'], answered]);
  });

  test('streams at once, and passes on an abort from either side', async () => {
    const answers = [];
    const upstream = await listen(
      (incoming, outgoing) => answers.push(outgoing) && incoming.resume() && outgoing.write('data: {}\n\n'),
    );
    const { url } = await proxyTo(upstream.url);
    const open = async () => {
      const response = await send(`${url}/chat/completions`, { method: 'POST' }, '{"messages":[]}');
      expect(String(await once(response, 'data'))).toBe('data: {}\n\n');
      return response;
    };

    (await open()).destroy();
    await once(answers[0], 'close');
    const cut = await open();
    answers[1].destroy();
    await expect(text(cut)).rejects.toThrow('aborted');
  });

  test('holds a fast upstream back for a slow reader, and forwards a body past the limit unread', async () => {
    const [chunk, chunks] = [Buffer.alloc(2 ** 20, 'a'), 80];
    let [written, received] = [0, 0];
    const upstream = await listen(async (incoming, outgoing) => {
      received = (await buffer(incoming)).length;
      while (written++ < chunks) if (!outgoing.write(chunk)) await once(outgoing, 'drain');
      outgoing.end();
    });
    const { url, stop } = await proxyTo(upstream.url);
    const body = JSON.stringify({ messages: [{ role: 'user', content: 'a'.repeat(33 * 2 ** 20) }] });
    const response = await send(`${url}/chat/completions`, { method: 'POST' }, body);
    for (let before = -1; before !== written; await setTimeout(200)) before = written;

    expect(written).toBeLessThan(chunks / 2);
    expect([received, (await buffer(response)).length]).toEqual([body.length, chunks * chunk.length]);
    expect((await stop()).stderr).toMatch(/No model call or compaction was recorded.*over 32 MB was not read/);
  });

  test.each([
    ['another Host', { headers: { host: 'rebound.invalid' } }],
    ['another port', { headers: { host: '127.0.0.1:1' } }],
    ['a web page', { headers: { origin: 'https://page.invalid' } }],
    ['an address in place of a path', { path: `${NOWHERE}/v1` }],
  ])('refuses a request with %s', async (_, options) => {
    let reached = 0;
    const { url } = await proxyTo((await listen((_, outgoing) => outgoing.end(String(++reached)))).url);

    expect([(await send(url, options)).statusCode, reached]).toEqual([403, 0]);
  });

  test('gives a 502 that names the cause where the upstream is down', async () => {
    const { server, url: down } = await listen(() => {});
    const { url } = await proxyTo(down);
    // Only now, or the proxy might be given that very port.
    server.close();
    const response = await send(`${url}/chat/completions?key=${KEY}`, { method: 'POST' }, '{}');

    expect([response.statusCode, await text(response)]).toEqual([
      502,
      expect.stringMatching(/^(?!.*sk-).*ECONNREFUSED/),
    ]);
  });

  test.each([
    ['down', /reached the proxy, but 127\.0\.0\.1:\d+ cannot be reached \(ECONNREFUSED\)/],
    ['at another path', /reached the proxy, but 127\.0\.0\.1:\d+ answered 404/],
  ])('says at the end that the upstream was %s', async (how, cause) => {
    const upstream = await listen((_, response) => response.writeHead(404).end());
    const { url, stop } = await proxyTo(upstream.url);
    if (how === 'down') upstream.server.close();
    await send(`${url}/chat/completions`, { method: 'POST' }, '{}').then(text);

    expect((await stop()).stderr).toMatch(cause);
  });

  test('lets a WebSocket through, and says that it was not read', async () => {
    const upstream = await listen(() => {});
    upstream.server.on('upgrade', (_, socket) => {
      socket
        .on('error', () => {})
        .write('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n');
      socket.pipe(socket);
    });
    const { url, stop } = await proxyTo(upstream.url);
    const [, socket] = await once(
      request(`${url}/responses`, { headers: { connection: 'Upgrade', upgrade: 'websocket' } }).end(),
      'upgrade',
    );
    socket.on('error', () => {}).write('ping');

    expect(String(await once(socket, 'data'))).toBe('ping');
    expect((await stop()).stderr).toContain('WebSocket passed through unread');
  });

  test('outlives a client that sends no HTTP', async () => {
    const { url } = await proxyTo((await listen((_, outgoing) => outgoing.end('fine'))).url);
    await once(
      connect(Number(new URL(url).port), '127.0.0.1')
        .end('\0\0nonsense')
        .resume(),
      'close',
    );

    expect(await text(await send(url))).toBe('fine');
  });

  test.each([
    [[], 'needs the address'],
    [['--upstream', `ftp://${KEY}`], 'must be an address'],
    [['--upstream', `${NOWHERE}?key=${KEY}`], 'takes no query'],
    [['--upstream', NOWHERE, '--port', '70000'], '--port takes'],
    [['--upstream', 'http://localhost:4320'], 'own address'],
  ])('does not start with %j', async (args, words) => {
    const { code, stderr } = await start(newApp(), [NODE, CLI, 'proxy', ...args]).ended;

    expect([code, stderr.includes(words), stderr.includes(KEY)]).toEqual([2, true, false]);
  });
});

describe('record --proxy', () => {
  const onLoopback = (url: string) => ({
    ...envFor(`${url}/v1`),
    ANTHROPIC_BASE_URL: NOWHERE,
    GOOGLE_GEMINI_BASE_URL: NOWHERE,
  });

  test('records a Python script, which record alone points to it for', async () => {
    const env = onLoopback((await model()).url);
    const [alone, proxied] = await Promise.all([
      record(newApp(), PYTHON, env),
      record(newApp(), ['--proxy', ...PYTHON], env),
    ]);

    expect(alone.stderr).toMatch(/Nothing was recorded.*record --proxy.*import/);
    expect(proxied).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('Recorded 5 model calls, 2 compactions (inferred).'),
    });
  });

  test('stands in front of OPENAI_API_BASE too, but sets none', async () => {
    const [usual, other] = [await model(), await model()];
    const command = ['--proxy', 'sh', '-c', `OPENAI_BASE_URL=\${OPENAI_API_BASE:?unset} ${PYTHON.join(' ')}`];
    const set = await record(newApp(), command, { ...onLoopback(usual.url), OPENAI_API_BASE: `${other.url}/v1` });
    const unset = await record(newApp(), command, onLoopback(usual.url));

    expect(set.stderr).toContain('Recorded 5 model calls');
    expect([usual.requests.length, other.requests.length]).toEqual([0, 5]);
    expect(unset.stderr).toMatch(/OPENAI_API_BASE: unset.*set OPENAI_API_BASE/s);
  });

  test('counts each call of a Node app once, beside those of a program that it starts', async () => {
    const app = newApp();
    const source = `
      const history = [];
      for (const day of ['Saturday', 'Sunday', 'Easter', 'Christmas']) {
        history.push({ role: 'user', content: 'What shall we cook on ' + day + '?' });
        const body = JSON.stringify({ model: 'm', messages: history.slice(-5) });
        const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
        history.push((await response.json()).choices[0].message);
      }
      (await import('node:child_process')).execFileSync('python3', [${JSON.stringify(PYTHON[1])}]);`;
    const { stderr } = await record(
      app,
      ['--proxy', NODE, app.write('app.mjs', source)],
      onLoopback((await model()).url),
    );

    expect(stderr).toContain('Recorded 9 model calls, 3 compactions (inferred). Next');
    expect((await recording(app)).files).toHaveLength(2);
  });
});
