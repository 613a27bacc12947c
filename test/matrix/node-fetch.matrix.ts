import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { planFetch } from '../../instrumentations/fetch/index.js';
import { notingKit, QUESTION, said, serve } from '../adapters/fetch/harness.js';
import { installedApp } from './installed-app.js';

describe('clients that send with node-fetch', () => {
  const app = installedApp({ openai: '4.104.0', '@anthropic-ai/sdk': '0.39.0' }, { isForced: true });

  test.each([
    ['openai', (client) => client.chat.completions],
    ['@anthropic-ai/sdk', (client) => client.messages],
  ])('%s is seen at its fetchWithTimeout', async (name, endpointOf) => {
    const server = await serve();
    const Client = createRequire(join(app.folder, 'package.json'))(name).default;
    const { calls, kit, patcher } = notingKit();
    patcher.method(Client.prototype, 'fetchWithTimeout', (_, args) => planFetch(kit.reporter, args));
    onTestFinished(() => patcher.setActive(false));

    const endpoint = endpointOf(new Client({ baseURL: server.url, apiKey: 'scripted' }));
    await endpoint.create({ ...QUESTION, max_tokens: 99 });
    for await (const _ of await endpoint.create({ ...QUESTION, max_tokens: 99, stream: true }));
    expect(calls.map(({ request, endings, reply }) => [said(request.history), endings, said(reply.output)])).toEqual([
      [['Hello'], ['replied'], ['Answer 1.']],
      [['Hello'], ['replied'], ['Answer 2.']],
    ]);
  });
});
