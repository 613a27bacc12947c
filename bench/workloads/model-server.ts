import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { responsesModel, UNUSED_ADDRESS } from './models.js';

/** Serves `responsesModel` on loopback until the process ends, and gives its address. */
export async function serveModel(events?: number, thinkingMs = 0): Promise<string> {
  const model = responsesModel(events);
  const server = createServer((request, response) =>
    request.resume().on('end', async () => {
      if (thinkingMs > 0) await setTimeout(thinkingMs);
      const reply = await model(UNUSED_ADDRESS);
      response.setHeader('content-type', reply.headers.get('content-type') as string).end(await reply.text());
    }),
  ).listen(0, '127.0.0.1');
  await once(server.unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
