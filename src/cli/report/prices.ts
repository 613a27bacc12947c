import { isDeepStrictEqual } from 'node:util';
import { calcPrice, type Usage } from '@pydantic/genai-prices';
import { UserError } from '../command.js';

/** Dollars for one token. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  /** For a write that lasts an hour, where the list has such a price. */
  readonly hourCacheWrite?: number;
}

export interface PriceFlags {
  readonly agent?: Rates;
  readonly summarizer?: Rates;
}

/** Reads `INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]`, in dollars for a million tokens. */
export function parseRates(flag: string, text: string | undefined): Rates | undefined {
  if (text === undefined) return undefined;
  if (!/^\d*\.?\d+(,\d*\.?\d+){1,3}$/.test(text)) {
    throw new UserError(`${flag} takes dollars for a million tokens, such as 3,15 or 3,15,0.3, not "${text}"`);
  }
  const [input = 0, output = 0, cacheRead = input, cacheWrite = input] = text.split(',').map((n) => Number(n) / 1e6);
  return { input, output, cacheRead, cacheWrite };
}

const SIZE_STEP = 4000;
/** Some prices change with the time of day. */
const TIME_STEP = 15 * 60_000;
const MAX_REMEMBERED = 10_000;
const remembered = new Map<string, Rates | undefined>();

/** From the library's bundled data. Prices change with the date, and some with the size of the request. */
export function listRates(model: string | undefined, inputTokens: number, time: number | undefined): Rates | undefined {
  if (model === undefined) return undefined;
  // A look-up is slow, and the sizes either side of this one nearly always agree.
  const period = time && time - (time % TIME_STEP);
  const [below, above] = [Math.floor, Math.ceil].map((round) => {
    const size = round(inputTokens / SIZE_STEP) * SIZE_STEP;
    const key = `${size} ${period} ${model}`;
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    if (!remembered.has(key)) remembered.set(key, lookUp(model, size, period));
    return remembered.get(key);
  });
  return isDeepStrictEqual(below, above) ? below : lookUp(model, inputTokens, time);
}

function lookUp(model: string, inputTokens: number, time: number | undefined): Rates | undefined {
  const tokens = Math.max(1, Math.round(inputTokens));
  // Gateways and Gemini put a path before the name.
  const name = model.slice(model.lastIndexOf('/') + 1);
  const timestamp = time === undefined ? undefined : new Date(time);
  const priceAt = (providerId: string | undefined, usage: Usage): ReturnType<typeof calcPrice> =>
    calcPrice({ input_tokens: tokens, ...usage }, name, { providerId, timestamp });
  // The library finds a model's maker by its name, but must be told that an id is Bedrock's.
  const price = (usage: Usage): ReturnType<typeof calcPrice> => priceAt(undefined, usage) ?? priceAt('aws', usage);
  const uncached = price({ output_tokens: 1 });
  if (!uncached?.input_price) return undefined;
  // Rounded, so that two sizes in one tier have the very same rate.
  const perToken = (total: number): number => Number((total / tokens).toPrecision(12));
  return {
    input: perToken(uncached.input_price),
    output: uncached.output_price,
    cacheRead: perToken((price({ cache_read_tokens: tokens }) ?? uncached).input_price),
    cacheWrite: perToken((price({ cache_write_tokens: tokens }) ?? uncached).input_price),
    hourCacheWrite: perToken(
      (price({ cache_write_tokens: tokens, cache_write_1h_tokens: tokens }) ?? uncached).input_price,
    ),
  };
}
