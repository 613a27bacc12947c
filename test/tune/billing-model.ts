// A scripted model that bills as a provider with a prompt cache does. It speaks Anthropic's Messages and Chat Completions.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Dollars for a million tokens: the list prices of claude-sonnet-4-5 and gpt-5. */
const RATES = {
  anthropic: { fresh: 3.75, read: 0.3, output: 15 },
  chat: { fresh: 1.25, read: 0.125, output: 10 },
};
export const TURNS = 24;
/** Before these the user was away, and the cache has expired. */
const AWAY = [7, 16];

const WORDS = 'ferry berth tide fare cabin cargo pilot harbour ticket deck anchor route crew lantern quay buoy'.split(
  ' ',
);
export function prose(seed, count) {
  let state = seed * 7919 + 13;
  const next = () => (state = (state * 48271) % 2147483647);
  return `${Array.from({ length: count }, () => WORDS[next() % WORDS.length] + (next() % 9 ? '' : next() % 999)).join(' ')}.`;
}

const tokensOf = (value) => Math.ceil(JSON.stringify(value).length / 3.4);
const blocksOf = ({ model, system, tools, messages }) => [{ model, system, tools }, ...messages];
const sizeOf = (body) => blocksOf(body).reduce((sum, block) => sum + tokensOf(block), 0);

export async function startBillingModel() {
  const bill = { cost: 0, summaries: 0, peakTokens: 0 };
  const cached = new Set();
  let [turn, reads, serial] = [-1, 0, 0];

  /** It reads one to six files in a turn, and first its notes whenever they have left its context. */
  function decide({ tools, messages }) {
    if (!tools?.length) return { text: `Summary ${++bill.summaries}: ${prose(++serial, 350)}` };
    const started = /Task (\d+):/.exec(JSON.stringify(messages.at(-1)));
    if (started && Number(started[1]) > turn) {
      [turn, reads] = [Number(started[1]), 1 + ((Number(started[1]) * 7) % 6)];
      if (AWAY.includes(turn)) cached.clear();
      if (!JSON.stringify(messages).includes('Contents of 0:')) return { file: 0 };
    }
    return reads-- > 0 ? { file: turn * 10 + reads + 1 } : { text: prose(1000 + turn, 90) };
  }

  function charge(body, rates, said) {
    let [prefix, input, read] = ['', 0, 0];
    for (const block of blocksOf(body)) {
      prefix += JSON.stringify(block);
      input += tokensOf(block);
      if (cached.has(prefix) && input >= 1024) read = input;
      cached.add(prefix);
    }
    const output = 20 + tokensOf(said);
    bill.cost += ((input - read) * rates.fresh + read * rates.read + output * rates.output) / 1e6;
    if (body.tools?.length) bill.peakTokens = Math.max(bill.peakTokens, input);
    return { input, read, output };
  }

  function answer(path, body) {
    if (path.includes('count_tokens')) return { input_tokens: sizeOf(body) };
    const said = decide(body);
    const [id, { text, file }, { model }] = [`id_${++serial}`, said, body];
    const { input, read, output } = charge(body, path.includes('chat') ? RATES.chat : RATES.anthropic, said);
    if (path.includes('chat')) {
      const call = { id, type: 'function', function: { name: 'read_file', arguments: JSON.stringify({ file }) } };
      const message = { role: 'assistant', content: text ?? null, ...(!text && { tool_calls: [call] }) };
      const usage = { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: read } };
      return { id, model, choices: [{ index: 0, message, finish_reason: text ? 'stop' : 'tool_calls' }], usage };
    }
    const content = [text ? { type: 'text', text } : { type: 'tool_use', id, name: 'read_file', input: { file } }];
    const usage = {
      input_tokens: 0,
      cache_creation_input_tokens: input - read,
      cache_read_input_tokens: read,
      output_tokens: output,
    };
    return {
      id,
      type: 'message',
      role: 'assistant',
      model,
      content,
      stop_reason: text ? 'end_turn' : 'tool_use',
      usage,
    };
  }

  const server = createServer(async (request, response) => {
    const reply = answer(request.url, await json(request));
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { bill, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
