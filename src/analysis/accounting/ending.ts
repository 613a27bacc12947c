import type { Item } from '../../model/item.js';
import type { CompactionFacts } from '../../model/observation.js';
import type { CompactionRecord } from '../../model/record.js';
import { type CompactionItemType, ERROR_TYPE_VALUE_OTHER } from '../../semconv.js';

/** Items that were removed, and are only counted: earlier requests lacked them too. */
export interface HiddenItems {
  readonly types: Readonly<Partial<Record<CompactionItemType | 'unknown', number>>>;
  /** NaN if unknown. */
  readonly tokens: number;
}

/** All that the layers of one compaction told us, by the time it ended. */
export interface Ending {
  readonly outcome: CompactionRecord['outcome'];
  readonly facts: CompactionFacts;
  readonly before: readonly Item[] | undefined;
  /** What the context before held beside `before`. */
  readonly hidden?: HiddenItems | undefined;
  readonly after: readonly Item[] | undefined;
  /** What entered the history while it ran, and so is on neither side. */
  readonly appended?: readonly Item[] | undefined;
  /** Nothing was removed, whether or not the contexts are known. */
  readonly isUnchanged: boolean;
  /** All that speaks of a summariser is a model call in the user's own code, which may have had another purpose. */
  readonly assumesSummarizer?: boolean | undefined;
  /** The SDK or the user has said that there is a summariser, so an added message is its summary. */
  readonly isSummaryDeclared?: boolean | undefined;
  readonly skipReason?: string | undefined;
  readonly errorType?: string | undefined;
}

export function errorTypeOf(error: unknown): string {
  if (typeof error !== 'object' || error === null) return ERROR_TYPE_VALUE_OTHER;
  // The class is preferred: `name` is often left as "Error", and anyone can put anything in it.
  const names = [error.constructor?.name, (error as Error).name];
  const isClassName = (name: unknown): boolean => typeof name === 'string' && /^[A-Za-z_$][\w$]{0,63}$/.test(name);
  const specific = names.find((name) => isClassName(name) && !['Error', 'Object', 'DOMException'].includes(name));
  return specific ?? (error instanceof Error ? 'Error' : ERROR_TYPE_VALUE_OTHER);
}
