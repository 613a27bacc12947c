import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bedrock } from '../../instrumentations/bedrock/index.js';
import { notingKit, said } from '../adapters/fetch/harness.js';
import { REGISTER } from '../package/scratch-app.js';
import { type Script, startModelServer } from '../support/model-server.js';
import { installedApp } from './installed-app.js';

const CLIENT = '@aws-sdk/client-bedrock-runtime';
const modelId = 'eu.vendor.small-v1:0';
const question = () => ({ modelId, messages: [{ role: 'user', content: [{ text: 'Where is order 7?' }] }] });

async function serve(script: Script, http2: boolean) {
  const server = await startModelServer(script, { http2 });
  onTestFinished(server.close);
  // With these, the client looks nowhere for credentials or settings.
  const credentials = { accessKeyId: 'scripted', secretAccessKey: 'scripted' };
  const options = { endpoint: server.url, region: 'eu-west-1', credentials, defaultsMode: 'standard', maxAttempts: 1 };
  return { server, options };
}

// The older is one of the first with Converse.
describe.each([
  { version: '3.600.0', http2: false },
  { version: '3.1199.0', http2: true },
])(`${CLIENT} $version`, ({ version, http2 }) => {
  const app = installedApp({ [CLIENT]: version, '@opentelemetry/api': '1.9.1' });

  async function watch(script: Script) {
    const { server, options } = await serve(script, http2);
    const sdk = createRequire(join(app.folder, 'package.json'))(CLIENT);
    const { calls, kit, patcher } = notingKit();
    bedrock.patch(sdk, kit);
    onTestFinished(() => patcher.setActive(false));
    return { server, calls, sdk, client: new sdk.BedrockRuntime(options) };
  }

  test('a streamed reply is read as the plain one is', async () => {
    const { server, calls, sdk, client } = await watch(() => ({
      text: 'Looking.',
      tool: 'find',
      id: 'a',
      args: { n: 7 },
    }));
    const input = { ...question(), toolConfig: { tools: [{ toolSpec: { name: 'find', inputSchema: { json: {} } } }] } };
    const { output } = await client.send(new sdk.ConverseCommand(input));
    const told = [];
    for await (const _ of (await client.converseStream(input)).stream) told.push(calls[1].endings.length);
    await new Promise((resolve) => client.converse(input, resolve));

    expect(told.slice(-2)).toEqual([0, 1]);
    expect(calls).toHaveLength(3);
    for (const [index, { request, reply, endings }] of calls.entries()) {
      expect(request).toMatchObject({ model: server.requests[index].model, tools: ['find'] });
      expect(request.history.at(0).source).toEqual(server.requests[index].body.messages[0]);
      expect(endings).toEqual(['replied']);
      expect(reply).toMatchObject({ ending: 'tool_call', usage: server.requests[index].usage });
      expect(reply.output.at(0).source).toEqual(output.message);
    }
  });

  test('a refusal fails, a stream that is left gives what it had, and another command is no model call', async () => {
    const { calls, client } = await watch(({ number }) => (number === 1 ? { status: 429 } : 'In Rome.'));
    await expect(client.converse(question())).rejects.toMatchObject({ $metadata: { httpStatusCode: 429 } });
    for await (const event of (await client.converseStream(question())).stream) if (event.contentBlockDelta) break;
    await expect(client.invokeModel({ modelId, body: '{}' })).rejects.toThrow();

    expect(calls.map(({ endings }) => endings)).toEqual([['failed'], ['replied']]);
    expect(said(calls[1].reply.output)).toEqual([expect.stringContaining('In R')]);
    expect(calls[1].reply.ending).toBeUndefined();
  });

  test('under register, a summariser on this client is named with its cost', async () => {
    const { server, options } = await serve(() => 'They asked for order 7.', http2);
    app.write(
      'summarize.mjs',
      `import { BedrockRuntimeClient, ConverseCommand } from '${CLIENT}';
      import { CompactionInstrumentation } from 'otel-compaction';
      const client = new BedrockRuntimeClient(${JSON.stringify(options)});
      const compaction = new CompactionInstrumentation({ onCompaction: (record) => console.log(JSON.stringify(record)) });
      const input = ${JSON.stringify(question())};
      await compaction.traceCompaction({ items: input.messages }, async () => {
        const { output } = await client.send(new ConverseCommand(input));
        return [output.message];
      });
      client.destroy();`,
    );
    expect(await app.run(...REGISTER, 'summarize.mjs')).toMatchObject({
      summarizerModel: modelId,
      summarizerInputTokens: server.requests[0].usage.inputTokens,
      summarizerOutputTokens: server.requests[0].usage.outputTokens,
    });
  });
});
