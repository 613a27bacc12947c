import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { ApiError } from '@google/genai';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatOpenAI } from '@langchain/openai';
import { generateText, RetryError } from 'ai';
import OpenAI from 'openai';
import { describe, expect, it } from 'vitest';
import { refusalOf, refusalOfError, sizesInError } from '../../src/formats/wire/errors.js';

const REPLIES = [
  [400, { code: 'context_length_exceeded', message: 'Too long.' }, 'overflow'],
  [400, { type: 'invalid_request_error', message: 'prompt is too long: 204000 tokens > 200000 maximum' }, 'overflow'],
  [400, { message: 'The input token count (1100000) exceeds the maximum number of tokens allowed' }, 'overflow'],
  [400, { type: 'exceed_context_size_error' }, 'overflow'],
  [413, { type: 'request_too_large' }, 'overflow'],
  [400, { type: 'invalid_request_error', message: 'No tool output found for function call call_1.' }, 'invalid'],
  [400, { message: 'max_tokens exceeds the limit of 4096 for this model' }, 'invalid'],
  [422, { message: 'Expected last role User or Tool' }, 'invalid'],
  [400, { status: 'INVALID_ARGUMENT', message: 'API key not valid.' }, undefined],
  [400, { type: 'invalid_request_error', message: 'Your credit balance is too low.' }, undefined],
  [400, { message: 'The provided model identifier is invalid.' }, undefined],
  [413, { code: 'rate_limit_exceeded', message: 'Request too large on tokens per minute' }, undefined],
  [429, { message: 'Too many tokens, please wait before trying again.' }, undefined],
  [401, { message: 'No.' }, undefined],
  [500, { message: 'Something went wrong.' }, undefined],
] as const;

describe.each(REPLIES)('a %i with %j', (status, error, refusal) => {
  it(`is ${refusal}, parsed or not`, () => {
    for (const body of [{ error }, [{ error }], JSON.stringify({ error })])
      expect(refusalOf(status, body)).toBe(refusal);
  });

  it('is the same as each client throws it, and inside another error', async () => {
    const fetch = async () => Response.json({ error }, { status });
    const options = { apiKey: 'dummy', baseURL: 'http://127.0.0.1:9', maxRetries: 0, fetch };
    const request = { model: 'm', max_tokens: 9, messages: [{ role: 'user' as const, content: 'Hi' }] };
    const langchain = { model: 'm', apiKey: 'dummy', maxRetries: 0 };
    const calls: Promise<unknown>[] = [
      new OpenAI(options).chat.completions.create(request),
      new Anthropic(options).messages.create(request),
      generateText({ model: createOpenAI(options).chat('m'), prompt: 'Hi', maxRetries: 0 }),
      new ChatOpenAI({ ...langchain, configuration: options }).invoke('Hi'),
      new ChatAnthropic({ ...langchain, clientOptions: options }).invoke('Hi'),
    ];
    const thrown = [
      ...(await Promise.all(calls.map((call) => call.catch((reason: unknown) => reason)))),
      new ApiError({ status, message: JSON.stringify({ error }) }),
      Object.assign(new Error(), error, { $metadata: { httpStatusCode: status } }),
    ];
    for (const cause of thrown) {
      expect(refusalOfError(cause)).toBe(refusal);
      expect(refusalOfError(new Error('The run failed.', { cause }))).toBe(refusal);
      expect(refusalOfError(new RetryError({ message: '', reason: 'errorNotRetryable', errors: [cause] }))).toBe(
        refusal,
      );
    }
  });
});

it('finds an overflow that is reported inside a stream', () => {
  expect(refusalOf(200, { type: 'error', error: { code: 'context_length_exceeded' } })).toBe('overflow');
});

it('says nothing of other errors, even one that is its own cause', () => {
  const circular = new Error('fetch failed');
  circular.cause = circular;
  for (const error of [circular, undefined, null, 'no', new TypeError('x')])
    expect(refusalOfError(error)).toBeUndefined();
});

it.each([
  ['400 The first message must be the user’s.', true],
  ['400: the call lacks its reasoning item', true],
  ['429 Too many requests', false],
  ['4000 rows were read', false],
])('an error that keeps only the message "%s"', (message, isRefusal) => {
  expect(refusalOfError(new Error(message)) !== undefined).toBe(isRefusal);
});

it.each([
  ['prompt token count of 9100 exceeds the limit of 8000', 9100, 8000],
  ["The input (9100 tokens) is longer than the model's context length (8000 tokens).", 9100, 8000],
  ['Your request exceeded model token limit: 8000 (requested: 9100)', 9100, 8000],
  ['invalid params, context window exceeds limit', undefined, undefined],
  ['Prompt exceeds max length', undefined, undefined],
  ['Range of input length should be [1, 8000]', undefined, 8000],
  ['prompt too long; exceeded max context length by 1100 tokens', undefined, undefined],
  ['Input length 9100 exceeds the maximum allowed input length of 8000 tokens.', 9100, 8000],
  ['the input token count is 9100 but model only supports up to 8000.', 9100, 8000],
  ['The input token count (9100) exceeds the maximum number of tokens allowed (8000).', 9100, 8000],
  [
    'maximum context length is 8000 tokens. However, you requested 100 output tokens and 9000 more, for a total of 9100 tokens.',
    9100,
    8000,
  ],
  ['maximum context length is 8000 tokens. However, you requested about 9100 tokens', 9100, 8000],
  ['input length and `max_tokens` exceed context limit: 7000 + 2100 > 8000', 9100, 8000],
])('"%s" is an overflow, of %s against %s', (message, tokens, limit) => {
  expect(refusalOf(400, { error: { message } })).toBe('overflow');
  expect(sizesInError({ message })).toEqual({ tokens, limit });
});
