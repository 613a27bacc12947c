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

/** The text either side, in tokens. Images, files and encrypted reasoning count as nothing on both. */
export function sizesOf(
  sides: Change | { before?: readonly Item[] | undefined; after?: readonly Item[] | undefined },
  count: CountTokens,
  encryptedSize: EncryptedSize,
): Sizes {
  const sizeOf = (item: Item): number =>
    item.parts.reduce((sum, part) => sum + sizeOfPart(part, item, count, encryptedSize), 0);
  const before = sides.before?.map(sizeOf);
  // A user's tokenizer is slow, so what was kept is not counted again.
  const after = sides.after?.map((item, index) => {
    const origin = 'origins' in sides ? (sides.origins[index] as number) : -1;
    const unchanged =
      'origins' in sides && sides.fates[origin] === 'kept' && sides.beforePrints[origin] === sides.afterPrints[index];
    return unchanged ? (before?.[origin] as number) : sizeOf(item);
  });
  return { before: before && total(before), after: after && total(after) };
}
