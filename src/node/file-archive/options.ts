export interface FileArchiveOptions {
  /** The most that one compaction's items may take, as JSON. Past it the largest are truncated. 32 MiB by default. */
  readonly maxEntryBytes?: number;
  /** Older entries are deleted. By default none is. */
  readonly maxAgeMs?: number;
  /** Past it, the oldest entries are deleted. By default none is. */
  readonly maxTotalBytes?: number;
  /** Told of each file that a search had to pass over. By default it is a process warning. */
  readonly onUnreadable?: (error: Error) => void;
}

const LIMITS = ['maxEntryBytes', 'maxAgeMs', 'maxTotalBytes'];
const NAMES = [...LIMITS, 'onUnreadable'];

/** A misspelt limit would keep for ever what was meant to expire, so it is an error too. */
export function checkOptions(dir: unknown, options: unknown): void {
  if (typeof dir !== 'string' || dir === '' || dir.includes('\0'))
    throw new TypeError("fileArchive needs the path of a folder, such as fileArchive('.compaction')");
  if (typeof options !== 'object' || options === null) throw new TypeError('fileArchive: options must be an object');
  for (const [name, value] of Object.entries(options)) {
    if (!NAMES.includes(name)) throw new TypeError(`fileArchive has no option ${name}; it has ${NAMES.join(', ')}`);
    if (value === undefined) continue;
    if (LIMITS.includes(name) && !(typeof value === 'number' && value > 0))
      throw new TypeError(`fileArchive: ${name} must be a number above 0, not the ${typeof value} ${String(value)}`);
    if (!LIMITS.includes(name) && typeof value !== 'function')
      throw new TypeError(`fileArchive: ${name} must be a function`);
  }
}
