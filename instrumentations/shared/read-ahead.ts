// `Response.clone()` will not do here: a body's `cancel` waits for that of its copy.

const BODY_METHODS = ['arrayBuffer', 'blob', 'bytes', 'clone', 'formData', 'json', 'text'] as const;

/**
 * Reads the JSON of a response that nobody has touched, and leaves the same bytes, error and `cancel` on it for the host.
 * Rejects if the body cannot be read so, breaks off or is cancelled.
 */
export async function readAhead(response: Response, signal: AbortSignal | undefined): Promise<unknown> {
  const { body: source, headers, status, statusText } = response;
  if (!(source instanceof ReadableStream) || source.locked || response.bodyUsed)
    throw new TypeError('The body is not there to be read.');

  let relay!: ReadableByteStreamController;
  const relayed = new Response(
    new ReadableStream({
      type: 'bytes',
      start(controller) {
        relay = controller;
      },
      cancel: (reason): Promise<void> => reader.cancel(reason),
    }),
    { headers, status, statusText },
  );
  lendBody(relayed, response);
  const reader: ReadableStreamDefaultReader<Uint8Array> = source.getReader();
  // An abort spoils a body that has arrived and is still unread.
  signal?.addEventListener('abort', () => relay.error(signal.reason), { once: true });

  const decoder = new TextDecoder();
  let text = '';
  try {
    for (let step = await reader.read(); !step.done; step = await reader.read()) {
      text += decoder.decode(step.value, { stream: true });
      // A copy, since a byte stream takes the buffer away from whoever else uses it.
      if (step.value.length > 0) relay.enqueue(new Uint8Array(step.value));
    }
    relay.close();
    relay.byobRequest?.respond(0);
  } catch (error) {
    relay.error(error);
    throw error;
  }
  return JSON.parse(text);
}

/** In place, so that the response keeps its identity, its class and its URL. */
function lendBody(lender: Response, response: Response): void {
  for (const name of ['body', 'bodyUsed'] as const)
    Object.defineProperty(response, name, { configurable: true, get: () => lender[name] });
  for (const name of BODY_METHODS.filter((each) => each in response)) {
    const value = (): unknown => Reflect.apply(Reflect.get(lender, name), lender, []);
    Object.defineProperty(response, name, { configurable: true, writable: true, value });
  }
}
