// A scripted model on loopback that speaks five APIs, plain and streamed. It shares no code with the package, so what
// it received can serve as a test's oracle.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { type Answer, APIS, type Api, type Received } from './model-apis.js';

export type { Api, Entry, Received } from './model-apis.js';

/** Text, a tool call, text that was cut off at the limit, or an HTTP error. */
export type Scripted =
  | string
  | { tool: string; args?: object; id?: string; text?: string }
  | { text: string; isCutOff: true }
  | { status: number; message?: string };

export type Script = (request: Received) => Scripted | Promise<Scripted>;

/**
 * `url` takes any path prefix: give a client `url` or `${url}/v1`, as it expects. By default the nth request is
 * answered with "Answer n.". Recent versions of the AWS client need `http2`.
 */
export async function startModelServer(script: Script = ({ number }) => `Answer ${number}.`, { http2 = false } = {}) {
  const requests: Received[] = [];
  /** Responses stores what it writes, and a request may refer to that by id. */
  const stored = new Map<string, object>();
  const resolved = (item) => (item.type === 'item_reference' && stored.get(item.id)) || item;

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse) {
    const path = incoming.url;
    const raw = await text(incoming);
    const api = (Object.keys(APIS) as Api[]).find((name) => APIS[name].path.test(path.split('?')[0]));
    if (!api) return void outgoing.writeHead(404).end();
    const body = JSON.parse(raw);
    const number = requests.length + 1;
    const read = Array.isArray(body.input) ? { ...body, input: body.input.map(resolved) } : body;
    const request: Received = { api, number, path, body, ...APIS[api].read(read, path) };
    requests.push(request);

    const scripted = await script(request);
    const json = (status: number, value: unknown) =>
      void outgoing.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (typeof scripted === 'object' && 'status' in scripted) {
      const { status, message = 'Scripted failure' } = scripted;
      return json(status, { type: 'error', message, error: { type: 'api_error', code: status, message } });
    }
    const given: { text?: string; tool?: string; id?: string; args?: object; isCutOff?: true } =
      typeof scripted === 'string' ? { text: scripted } : scripted;
    const answer: Answer = {
      number,
      model: request.model,
      text: given.text,
      call: given.tool && { id: given.id ?? `call_${number}`, name: given.tool, args: given.args ?? {} },
      isCutOff: given.isCutOff === true,
      inputTokens: Math.ceil(raw.length / 4),
      outputTokens: Math.ceil(JSON.stringify(scripted).length / 4),
    };
    request.usage = { inputTokens: answer.inputTokens, outputTokens: answer.outputTokens };
    if (api === 'responses') for (const item of APIS[api].reply(answer).output) stored.set(item.id, item);
    if (!request.isStreamed) return json(200, APIS[api].reply(answer));
    const { type, frames } = APIS[api].stream(answer, request);
    outgoing.writeHead(200, { 'content-type': type });
    for (const frame of frames) outgoing.write(frame);
    outgoing.end();
  }

  const handle = (incoming, outgoing) =>
    serve(incoming, outgoing).catch((error) => outgoing.writeHead(400).end(String(error)));
  const server = http2 ? createHttp2Server(handle) : createServer(handle);
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close() {
      for (const socket of sockets) socket.destroy();
      return new Promise<void>((resolve) => server.close(() => resolve()));
    },
  };
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;
