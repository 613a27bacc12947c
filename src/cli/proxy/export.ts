// Sends a recording's spans where the standard variables say, as the OTLP JSON that they already are:
// https://opentelemetry.io/docs/specs/otel/protocol/exporter/

const DEFAULT_TIMEOUT_MS = 10_000;

const setting = (name: string): string | undefined =>
  process.env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || process.env[`OTEL_EXPORTER_OTLP_${name}`] || undefined;

const headersOf = (list = ''): [string, string][] =>
  list.split(',').flatMap((pair): [string, string][] => {
    const at = pair.indexOf('=');
    return at < 0 ? [] : [[pair.slice(0, at).trim(), decodeURIComponent(pair.slice(at + 1).trim())]];
  });

export class SpanExport {
  readonly #url: string;
  readonly #warn: (message: string) => void;
  readonly #sending = new Set<Promise<unknown>>();

  private constructor(url: string, warn: (message: string) => void) {
    this.#url = url;
    this.#warn = warn;
  }

  /** Nothing unless an endpoint is set. */
  static fromEnvironment(warn: (message: string) => void): SpanExport | undefined {
    const { OTEL_EXPORTER_OTLP_ENDPOINT: base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: own } = process.env;
    const url = own || (base && `${base.replace(/\/$/, '')}/v1/traces`);
    if (!url || process.env.OTEL_TRACES_EXPORTER === 'none') return undefined;
    if (setting('PROTOCOL') !== 'grpc') return new SpanExport(url, warn);
    return void warn('No span was exported: the proxy sends OTLP over HTTP, and not gRPC. Give it an HTTP endpoint.');
  }

  send(lines: string): void {
    for (const line of lines.split('\n')) {
      if (!line.startsWith('{"resourceSpans"')) continue;
      // An error's message may quote the address or a header.
      const sent = this.#post(line)
        .catch((error) => error.cause?.code ?? error.name)
        .then((cause) => cause && this.#warn(`Not all spans reached the OTLP endpoint (${cause}).`))
        .finally(() => this.#sending.delete(sent));
      this.#sending.add(sent);
    }
  }

  async flush(): Promise<void> {
    await Promise.all(this.#sending);
  }

  /** Gives the cause of a failure. */
  async #post(body: string): Promise<string | undefined> {
    const response = await fetch(this.#url, {
      method: 'POST',
      headers: [...headersOf(setting('HEADERS')), ['content-type', 'application/json']],
      body,
      signal: AbortSignal.timeout(Number(setting('TIMEOUT')) || DEFAULT_TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `HTTP ${response.status}`;
  }
}
