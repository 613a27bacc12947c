/** Age and size are checked after a process's first write, and then after an hour or a tenth of either limit. */
export interface ArchiveOptions {
  /** The most that one compaction's items may take, as JSON. Past it the largest are truncated. 32 MiB by default. */
  readonly maxEntryBytes?: number;
  /** Older entries are deleted. By default none is. */
  readonly maxAgeMs?: number;
  /** Past it, the oldest entries are deleted, down to 90% of it. The newest always stays. By default none is. */
  readonly maxTotalBytes?: number;
  /** Told of each file that a search had to pass over. By default it is a process warning. */
  readonly onUnreadable?: (error: Error) => void;
}

export type FileArchiveOptions = ArchiveOptions;

export const isS3Url = (place: string): boolean => /^s3:\/\//i.test(place);

const LIMITS = ['maxEntryBytes', 'maxAgeMs', 'maxTotalBytes'];

/** A misspelt limit would keep for ever what was meant to expire, so it is an error too. */
export function checkOptions(caller: string, options: unknown, ownNames: readonly string[] = []): void {
  if (typeof options !== 'object' || options === null) throw new TypeError(`${caller}: options must be an object`);
  const names = [...ownNames, ...LIMITS, 'onUnreadable'];
  for (const [name, value] of Object.entries(options)) {
    if (!names.includes(name)) throw new TypeError(`${caller} has no option ${name}; it has ${names.join(', ')}`);
    if (value === undefined) continue;
    if (LIMITS.includes(name) && !(typeof value === 'number' && value > 0))
      throw new TypeError(`${caller}: ${name} must be a number above 0, not the ${typeof value} ${String(value)}`);
    if (name === 'onUnreadable' && typeof value !== 'function')
      throw new TypeError(`${caller}: ${name} must be a function`);
  }
}
