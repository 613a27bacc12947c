import { plain } from '../../base/terminal-text.js';
import { joinedTo } from '../../node/archive/batches.js';

const CHUNK_LENGTH = 2 ** 16;
/** The report, its conversations, one of them, and its lists. Anything deeper is small. */
const SPLIT_DEPTH = 4;

function* piecesOf(value: unknown, depth: number): Iterable<string> {
  if (depth === 0 || typeof value !== 'object' || value === null) return yield JSON.stringify(value);
  const isList = Array.isArray(value);
  let separator = '';
  yield isList ? '[' : '{';
  for (const [key, inner] of isList ? value.entries() : Object.entries(value)) {
    if (inner === undefined) continue;
    yield isList ? separator : `${separator}${JSON.stringify(key)}:`;
    yield* piecesOf(inner, depth - 1);
    separator = ',';
  }
  yield isList ? ']' : '}';
}

/** In chunks, since the whole text would be larger than the report. */
export async function printJson(report: object): Promise<void> {
  // JSON leaves some control characters as they are. The escapes of `plain` are JSON's own, so the data is the same.
  for (const chunk of joinedTo(CHUNK_LENGTH, piecesOf(report, SPLIT_DEPTH)))
    await new Promise((resolve) => process.stdout.write(plain(chunk), resolve));
  console.log();
}
