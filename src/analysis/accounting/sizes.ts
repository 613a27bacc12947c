import { type Item, isEncrypted, type Part } from '../../model/item.js';
import { type CountTokens, tokensOf } from '../digest.js';
import type { Change } from './change.js';

/** The output tokens of the summariser that wrote this encrypted summary, if known. */
export type EncryptedSize = (summary: Item) => number | undefined;

export interface Sizes {
  readonly before?: number | undefined;
  readonly after?: number | undefined;
}

const sizeOfPart = (part: Part, item: Item, count: CountTokens, encryptedSize: EncryptedSize): number =>
  isEncrypted(part) ? (encryptedSize(item) ?? Number.NaN) : tokensOf(part, count);

const total = (sizes: readonly number[]): number | undefined => {
  const sum = sizes.reduce((all, size) => all + size, 0);
  return Number.isFinite(sum) ? Math.round(sum) : undefined;
};

/**
 * The text either side, in tokens. Images, files and encrypted reasoning count as nothing on both.
 * `known` has the sizes that `count` has just given.
 */
export function sizesOf(
  sides: Change | { before?: readonly Item[] | undefined; after?: readonly Item[] | undefined },
  count: CountTokens,
  encryptedSize: EncryptedSize,
  known?: ReadonlyMap<Part, number>,
): Sizes {
  const sizeOf = (item: Item): number =>
    item.parts.reduce((sum, part) => sum + (known?.get(part) ?? sizeOfPart(part, item, count, encryptedSize)), 0);
  const after = sides.after?.map(sizeOf);
  // A user's tokenizer is slow, so what was kept is not counted again.
  const kept = new Map<number, number | undefined>();
  if ('origins' in sides)
    sides.origins.forEach((origin, index) => {
      if (sides.fates[origin] === 'kept' && sides.beforePrints[origin] === sides.afterPrints[index])
        kept.set(origin, after?.[index]);
    });
  const before = sides.before?.map((item, index) => kept.get(index) ?? sizeOf(item));
  return { before: before && total(before), after: after && total(after) };
}
