import type { ServerResponse } from 'node:http';

const MAX_KEPT_EVENTS = 100;

/** The server-sent events of one conversation. It outlives a connection, so a page that comes back misses nothing. */
export class Stream {
  readonly #conversationId: string;
  readonly #kept: { readonly number: number; readonly text: string }[] = [];
  #response: ServerResponse | undefined;

  constructor(conversationId: string) {
    this.#conversationId = conversationId;
  }

  get isOpen(): boolean {
    return this.#response?.closed === false;
  }

  /** As JSON, so that a line break in the data cannot end the event. */
  send(event: string, data: unknown): void {
    const number = (this.#kept.at(-1)?.number ?? 0) + 1;
    const text = `id: ${this.#conversationId}/${number}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
    if (this.#kept.push({ number, text }) > MAX_KEPT_EVENTS) this.#kept.shift();
    if (this.isOpen) this.#response?.write(text);
  }

  /** `lastSeen` is the number of the last event that the page has. */
  open(response: ServerResponse, lastSeen: number): void {
    this.#response?.end();
    this.#response = response;
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).flushHeaders();
    for (const { number, text } of this.#kept) if (number > lastSeen) response.write(text);
  }
}
