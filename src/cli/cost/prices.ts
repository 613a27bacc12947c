import { calcPrice, findProvider, type ModelPrice, type PriceCalculation } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import { UserError } from '../command.js';

/** Dollars for one token. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  /** For a write that lasts an hour. */
  readonly hourCacheWrite?: number;
}

/** Some rates depend on the size of the request. */
export type PriceList = (inputTokens: number) => Rates;

/** Where a price is unknown, all tokens count alike. */
export const IN_TOKENS: PriceList = () => ({ input: 1, output: 1, cacheRead: 1, cacheWrite: 1, hourCacheWrite: 1 });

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

export const PRICE_OPTIONS = { price: { type: 'string' }, 'summarizer-price': { type: 'string' } } as const;

export const PRICE_HELP = `  --price RATES             The agent's prices, in place of the list prices
  --summarizer-price RATES  The summariser's prices
  -h, --help

RATES is INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars for a million
tokens, such as 3,15,0.3.`;

export const priceFlagsOf = (values: { price?: string; 'summarizer-price'?: string }): PriceFlags => ({
  agent: parseRates('--price', values.price),
  summarizer: parseRates('--summarizer-price', values['summarizer-price']),
});

/** The tokens of one request. Those read from the cache and written to it are among the input. */
export interface Usage {
  readonly input: number;
  readonly output: number;
  readonly read: number;
  readonly written: number;
  readonly writtenForHour: number;
}

export function costOf({ input, output, read, written, writtenForHour }: Usage, prices: PriceList): number {
  const rates = prices(input);
  const writing =
    (written - writtenForHour) * rates.cacheWrite + writtenForHour * (rates.hourCacheWrite ?? rates.cacheWrite);
  return (input - read - written) * rates.input + read * rates.cacheRead + writing + output * rates.output;
}

/** What a price depends on. `provider` is a host, or a name such as `groq`. */
export interface Served {
  readonly model?: string | undefined;
  readonly provider?: string | undefined;
  readonly time?: number | undefined;
}

export interface Listing {
  /** Absent for a model that is free. */
  readonly prices?: PriceList | undefined;
  readonly window?: number | undefined;
}

/** Some prices change with the time of day. */
const TIME_STEP = 15 * 60_000;
const listings = new LRUCache<string, Listing>({ max: 10_000 });

/** From the library's bundled data. */
export function listingOf({ model, provider, time = Date.now() }: Served): Listing {
  const period = time - (time % TIME_STEP);
  const key = `${period} ${provider} ${model}`;
  let listing = listings.get(key);
  if (!listing) {
    const found = model === undefined ? undefined : lookUp(model, provider, new Date(period));
    listing = { prices: found && priceListOf(found.model_price), window: found?.model.context_window };
    listings.set(key, listing);
  }
  return listing;
}

export const agentPrices = (served: Served, { agent }: PriceFlags): PriceList | undefined =>
  agent ? () => agent : listingOf(served).prices;

/** A summariser that is not named is taken to be the agent's model. */
export function summarizerPrices(model: string | undefined, agent: Served, flags: PriceFlags): PriceList | undefined {
  const { summarizer } = flags;
  if (summarizer) return () => summarizer;
  if (model === undefined || model === agent.model) return agentPrices(agent, flags);
  const listed = listingOf({ ...agent, model }).prices ?? listingOf({ model, time: agent.time }).prices;
  return listed ?? (flags.agent && agentPrices(agent, flags));
}

/** Only their makers can run these, so a host that we do not know is a gateway to the maker. */
const CLOSED_MODELS = /claude|gemini|grok|nova-|\bgpt-(?!oss)|^o\d/i;

function lookUp(model: string, provider: string | undefined, timestamp: Date): PriceCalculation | undefined {
  const known =
    provider && (findProvider({ providerId: provider }) ?? findProvider({ providerApiUrl: `https://${provider}/` }));
  // Gateways and Gemini put a path before the name.
  const name = model.slice(model.lastIndexOf('/') + 1);
  const at = (providerId: string | undefined, id: string): PriceCalculation | undefined =>
    calcPrice({}, id, { providerId, timestamp }) ?? undefined;
  if (model.endsWith(':free')) return undefined;
  const own = known ? (at(known.id, model) ?? at(known.id, name)) : undefined;
  if (own || (provider && !CLOSED_MODELS.test(name))) return own;
  // The library finds a model's maker by its name, but must be told that an id is Bedrock's.
  return at(undefined, name) ?? at('aws', name);
}

function priceListOf(listed: ModelPrice): PriceList | undefined {
  const ratesAbove = (size: number): Rates => {
    const rate = (name: string): number | undefined => {
      const price = listed[`${name}_mtok`];
      const dollars =
        typeof price === 'object' ? (price.tiers.findLast(({ start }) => start <= size)?.price ?? price.base) : price;
      return dollars === undefined ? undefined : dollars / 1e6;
    };
    const input = rate('input') ?? 0;
    const cacheWrite = rate('cache_write') ?? input;
    const hourCacheWrite = rate('cache_write_1h') ?? cacheWrite;
    return { input, output: rate('output') ?? 0, cacheRead: rate('cache_read') ?? input, cacheWrite, hourCacheWrite };
  };
  const starts = Object.values(listed).flatMap((price) =>
    typeof price === 'object' ? price.tiers.map(({ start }) => start) : [],
  );
  const tiers = [...new Set(starts)].sort((a, b) => b - a).map((start) => ({ start, rates: ratesAbove(start) }));
  const base = ratesAbove(0);
  return base.input > 0 ? (size) => tiers.find(({ start }) => size > start)?.rates ?? base : undefined;
}
