import { withPlainIds } from '../base/ids.js';
import type { Archive, ArchiveHit } from '../model/archive.js';
import { GEN_AI_COMPACTION_MISS_TYPE_VALUE_ARCHIVE_READ as ARCHIVE_READ } from '../semconv.js';
import type { Observer } from './observer.js';

const DEFAULT_LIMIT = 5;

/** Take the ids from the run, never from the model's arguments. */
export interface RecallOptions {
  readonly conversationId: string;
  /** Give both wherever the SDK has them: an entry is found only if all three agree. */
  readonly userId?: string;
  readonly appName?: string;
  /** For the miss event. */
  readonly toolName?: string;
  /** The most hits to give. 5 by default. */
  readonly limit?: number;
}

export async function recall(
  observer: Observer,
  archive: Archive | undefined,
  text: string,
  options: RecallOptions,
): Promise<ArchiveHit[]> {
  const { conversationId, userId, appName, toolName, limit = DEFAULT_LIMIT } = withPlainIds(options);
  if (!archive) throw new Error('recall needs an archive: pass the option `archive` to CompactionInstrumentation');
  if (!conversationId)
    throw new TypeError('recall needs a conversationId, so that an agent reads only its own history');

  const found = await archive.search(text, { conversationId, userId, appName, exact: true, limit });
  // Checked again, since a store of the user's own may not know `exact`.
  const isOwn = (hit: ArchiveHit): boolean =>
    hit.conversationId === conversationId &&
    (hit.userId ?? undefined) === userId &&
    (hit.appName ?? undefined) === appName;
  const hits = found.filter(isOwn).slice(0, limit);
  const [newest] = hits;
  if (newest) observer.missed({ missType: ARCHIVE_READ, compactionId: newest.compactionId, toolName }, conversationId);
  return hits;
}
