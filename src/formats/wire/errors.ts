// Why a provider would not take a request. Few have a code for "too long", so most are known by their wording.

/** `overflow`: the request is too long. `invalid`: something else is wrong with the request itself. */
export type Refusal = 'overflow' | 'invalid';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const OVERFLOW = anyOf(
  // OpenAI, as `@langchain/openai` reads its errors. vLLM and OpenRouter also say "maximum context length".
  /context_length_exceeded|maximum context length|exceeds the context window|input tokens exceed the configured limit/,
  // Anthropic, as `@langchain/anthropic` reads its errors, and its error type for a 413.
  /prompt is too long|request_too_large/,
  // Bedrock, as AWS's Strands Agents reads its errors. The second is Anthropic's own.
  /input is too long|exceed context limit|too many total text bytes/,
  // llama.cpp's error type, from the source of its server.
  /exceed_context_size_error/,
  // Gemini, xAI, Groq, llama.cpp and LM Studio, as the pi agent has recorded their replies (`utils/overflow.ts`).
  /input token count.{0,40}exceeds the maximum|maximum prompt length is|reduce the length of the messages/,
  /exceeds the available context size|greater than the context length/,
  // Ollama, as its users report it; Cohere's list of errors.
  /input length exceeds the context length|too many tokens/,
  // The many that say in their own way that the input, the prompt or the context is over a limit.
  /\b(?:prompt|input|context|request)\b[^.\n]{0,40}\b(?:exceed(?:s|ed)|longer than)\b[^.\n]{0,40}\b(?:tokens?|length|limit|window)\b/,
  // z.ai, Ollama, DashScope, and Gemini on Vertex AI.
  /prompt too long|range of input length should be|input token count is \d+ but/,
  // The classes of LangChain and of the LiteLLM proxy.
  /ContextOverflowError|ContextWindowExceededError/,
);

/** Bedrock's throttling says "Too many tokens", and Groq gives a 413 for tokens per minute. */
const RATE = /rate[ _]?limit|throttl|tokens per (?:min|day)|please wait/i;

/** What comes as a 400 and says nothing about the history. */
const OTHER_CAUSE = anyOf(
  // Gemini's API_KEY_INVALID and FAILED_PRECONDITION (billing, region), and the errors common to AWS's APIs.
  /api[ _-]?key|failed_precondition|authenticat|(?:un|not ?)authorized|IncompleteSignature|RequestExpired/,
  // Anthropic's credit and spend limits, and Bedrock's ServiceQuotaExceededException.
  /credit balance|billing|quota|(?:usage|spend) limit/,
  /model_not_found|(?:invalid|unknown|not a valid) model|model identifier is invalid|on-demand throughput/,
  /\bmodel\b[^\n]{0,80}(?:not found|not exist|decommissioned)/,
  // Azure OpenAI's content filter.
  /content_filter|content_policy_violation/,
);

/** An error may quote the request after its own words. */
const MAX_LENGTH = 2000;
const MAX_DEPTH = 6;
/** `responseBody` is of `ai`'s APICallError, and `raw` is what OpenRouter's provider said. */
const TELLING = ['name', 'code', 'type', 'status', 'reason', 'message', 'Message', 'responseBody', 'raw'];
const NESTING = ['error', 'detail', 'metadata', '0'];

type Fields = Readonly<Record<string, unknown>>;
const hasFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

function wordsOf(value: unknown, depth = MAX_DEPTH): string {
  if (typeof value === 'string') return value.slice(0, MAX_LENGTH);
  if (!hasFields(value) || depth === 0) return '';
  const own = TELLING.map((key) => wordsOf(value[key], 0));
  return [...own, ...NESTING.map((key) => wordsOf(value[key], depth - 1))].join('\n');
}

/** The error in a body or an event that came with the status 200. */
export function errorIn(event: unknown): unknown {
  if (!hasFields(event)) return undefined;
  const { type, error, response } = event;
  const inner = error ?? (hasFields(response) ? response.error : undefined) ?? (type === 'error' ? event : undefined);
  return typeof inner === 'string' ? { message: inner } : (inner ?? undefined);
}

/** Some servers and proxies give a 500 for a request that is too long. */
export const mayBeRefusal = (status: number | undefined): boolean =>
  status === undefined || [200, 400, 413, 422, 500].includes(status);

/** `body` is the reply's text or its parsed JSON. An error inside a stream has no status, or that of the stream. */
export function refusalOf(status: number | undefined, body: unknown): Refusal | undefined {
  const isBadRequest = status === 400 || status === 422;
  if (!mayBeRefusal(status)) return undefined;
  const words = wordsOf(body);
  if (RATE.test(words)) return undefined;
  if (status === 413 || OVERFLOW.test(words)) return 'overflow';
  return isBadRequest && !OTHER_CAUSE.test(words) ? 'invalid' : undefined;
}

/** `status` is of the OpenAI, Anthropic and Google clients, `statusCode` of `ai`, and `$metadata` of AWS's. */
function statusOf(error: Fields): number | undefined {
  const statuses = [error.status, error.statusCode, hasFields(error.$metadata) && error.$metadata.httpStatusCode];
  // OpenAI's and Anthropic's messages begin with it, and a wrapper may keep nothing else.
  const said = typeof error.message === 'string' ? /^[45]\d\d(?=[ :])/.exec(error.message)?.[0] : undefined;
  return statuses.find((status) => typeof status === 'number') ?? (said === undefined ? undefined : Number(said));
}

/** Of what a client threw, or of a framework's error around it. The first that has an HTTP status decides. */
export function refusalOfError(error: unknown): Refusal | undefined {
  let byWords: Refusal | undefined;
  // `lastError` is of `ai`'s RetryError, and `error` of the Agents SDK's wrappers.
  for (
    let at = error, depth = 0;
    hasFields(at) && depth < MAX_DEPTH;
    at = at.cause ?? at.lastError ?? at.error, depth++
  ) {
    const status = statusOf(at);
    if (status !== undefined) return refusalOf(status, at);
    byWords ??= refusalOf(undefined, at);
  }
  return byWords;
}

/** The request's size and the limit, as providers put them. The first pattern that has each counts. */
const TOKENS = [
  /for a total of (\d+) tokens/,
  /(\d+)(?: \+ (\d+))?(?: tokens)? > \d+/,
  /(?:resulted in|requested:?)(?: about)? (\d+)(?!\d| output)/,
  /(?:token count(?: of| is)?|input(?: length)?) \(?(\d+)/i,
];
const LIMITS = [
  /\d(?: tokens)? > (\d+)/,
  /(?:maximum|context length|limit|supports up to|should be \[\d+,)\D{0,40}(\d{3,})/,
];

export interface OverflowSizes {
  readonly tokens?: number | undefined;
  readonly limit?: number | undefined;
}

export function sizesInError(error: unknown): OverflowSizes {
  const words = wordsOf(error);
  // Anthropic gives the input and the room for the output as a sum.
  const sizeBy = (patterns: readonly RegExp[]): number | undefined => {
    const [, size, more = 0] = patterns.map((pattern) => pattern.exec(words)).find(Boolean) ?? [];
    return Number(size) + Number(more) || undefined;
  };
  // "By 900 tokens" is neither.
  return / by \d+ tokens/.test(words) ? {} : { tokens: sizeBy(TOKENS), limit: sizeBy(LIMITS) };
}
