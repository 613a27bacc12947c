import { describe, expect, onTestFinished, test } from 'vitest';
import { REGISTER } from '../package/scratch-app.js';
import { startModelServer } from '../support/model-server.js';
import { installedApp } from './installed-app.js';

const CLIENTS = [
  {
    name: 'openai',
    endpoint: 'chat.completions',
    text: '(event.choices[0]?.delta ?? event.choices[0]?.message)?.content',
  },
  { name: '@anthropic-ai/sdk', endpoint: 'messages', text: '(event.delta ?? event.content?.[0])?.text' },
];
const HEADS = {
  mjs: (name) => `import Client from '${name}';\nimport telemetry from './telemetry.cjs';`,
  cjs: (name) => `const Client = require('${name}');\nconst telemetry = require('./telemetry.cjs');`,
};

/** Keeps its last two turns, and streams every other reply. */
const loop = ({ endpoint, text }) => `
telemetry.start();
(async () => {
  const client = new Client({ baseURL: process.argv[2], apiKey: 'scripted' });
  let messages = [];
  for (let turn = 0; turn < 6; turn++) {
    messages = [...messages.slice(-4), { role: 'user', content: 'Question ' + turn + ' on the trip?' }];
    const stream = turn % 2 === 1;
    const reply = await client.${endpoint}.create({ model: 'small', max_tokens: 99, messages, stream });
    let content = '';
    for await (const event of stream ? reply : [reply]) content += ${text} ?? '';
    messages.push({ role: 'assistant', content });
  }
  await telemetry.report();
})();`;

describe('clients that send with node-fetch', () => {
  const versions = { openai: '4.104.0', '@anthropic-ai/sdk': '0.39.0', '@opentelemetry/api': '1.9.1' };
  const app = installedApp(versions, { isForced: true, borrows: true });

  describe.each(Object.keys(HEADS))('in an .%s app', (format) => {
    test.each(CLIENTS)('what a loop on $name forgets is seen under the register entry', async (client) => {
      const server = await startModelServer();
      onTestFinished(server.close);
      const main = app.write(`loop.${format}`, HEADS[format](client.name) + loop(client));
      const { spans, stderr } = await app.run(...REGISTER, main, server.url);

      expect(server.requests.map(({ entries }) => entries.length)).toEqual([1, 3, 5, 5, 5, 5]);
      expect([spans.length, stderr]).toEqual([3, '']);
    });
  });
});
