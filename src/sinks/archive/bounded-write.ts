import type { Archive, ArchiveEntry, WriteOptions } from '../../model/archive.js';

/** An archive that has answered nobody for this long is taken to be down. */
const SILENCE_MS = 10_000;
/** One that answers others may still have lost this write. */
const LONGEST_MS = 300_000;

const lastAnswers = new WeakMap<Archive, number>();

export interface BoundedWriteOptions extends Omit<WriteOptions, 'signal'> {
  /** Since when this compaction has had no answer, by `performance.now()`. */
  readonly waitingSince: number;
  /** It is never given up sooner. */
  readonly timeoutMs: number;
}

/** Gives the entry's ref. A write that is only slow, or waits its turn behind others, is not given up. */
export async function boundedWrite(
  archive: Archive,
  entry: ArchiveEntry,
  options: BoundedWriteOptions,
): Promise<string | null> {
  const { waitingSince, timeoutMs, ...told } = options;
  const abort = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const givenUp = new Promise<never>((_, reject) => {
    const timeLeft = (): number => {
      const lastAnswer = Math.max(waitingSince, lastAnswers.get(archive) ?? 0);
      const deadline = Math.min(lastAnswer + SILENCE_MS, waitingSince + LONGEST_MS);
      return Math.max(0, Math.max(deadline, waitingSince + timeoutMs) - performance.now());
    };
    const check = (): void => {
      if (timeLeft() > 0) timer = setTimeout(check, timeLeft());
      else reject(new Error('the archive has stopped answering'));
    };
    timer = setTimeout(check, timeLeft());
  });
  try {
    const ref: unknown = await Promise.race([givenUp, archive.write(entry, { signal: abort.signal, ...told })]);
    if (typeof ref !== 'string' && ref !== null)
      throw new TypeError('an archive’s write must resolve with the entry’s ref');
    lastAnswers.set(archive, performance.now());
    return ref;
  } catch (fault) {
    abort.abort(fault);
    throw fault;
  } finally {
    clearTimeout(timer);
  }
}
