import { median, type Row, ratios, withSpread } from '../figures.js';
import { runNode, workerFile } from '../processes.js';
import type { Variant } from '../workers/accounting.js';

const LIMIT = 7;
const GROWTH_LIMIT = 12;
const VARIANTS: Record<Variant, string> = {
  plain: '20 kept',
  copies: '500 kept, as copies',
  pins: 'three pins, one lost',
  objects: "Gemini's shape, with objects for results",
  input: 'the summariser was shown all',
  'text-only input': 'the summariser was shown only text',
};

export async function* accounting(): AsyncIterable<Row> {
  for (const [variant, label] of Object.entries(VARIANTS)) {
    const [ours = [], stringify = [], oursLarge = [], stringifyLarge = []] = runNode<number[][]>([
      workerFile('accounting'),
      variant,
    ]);
    const cost = ratios(ours, stringify);
    const growth = ratios(oursLarge, ours);
    yield {
      work: `Accounting for 1,000 items, 1 MB: ${label}`,
      ours: `${withSpread(cost)}; at ten times the size ${withSpread(growth, '×', 1)}`,
      beside: `\`JSON.stringify\` ${median(stringify).toFixed(1)} ms; at ten times ${median(ratios(stringifyLarge, stringify)).toFixed(1)}×`,
      target: `≤ ${LIMIT}×; ≤ ${GROWTH_LIMIT}×`,
      isMet: median(cost) <= LIMIT && median(growth) <= GROWTH_LIMIT,
    };
  }
}
