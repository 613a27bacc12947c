import { type Decompress, MAX_BODY_BYTES } from '../../../instrumentations/fetch/body-bytes.js';

type Decode = (bytes: Uint8Array, options: { finishFlush: number; maxOutputLength: number }) => Uint8Array;

/** Node has zstd from 22.15. Its module is loaded only now, since few apps need it. */
function decoderOf(encoding: string): [decode: Decode | undefined, partialFlush: number] {
  const zlib = process.getBuiltinModule('node:zlib');
  if (encoding === 'br') return [zlib.brotliDecompressSync, zlib.constants.BROTLI_OPERATION_FLUSH];
  if (encoding === 'zstd')
    return [Reflect.get(zlib, 'zstdDecompressSync'), Reflect.get(zlib.constants, 'ZSTD_e_flush')];
  return [/^(?:x-)?gzip$|^deflate$/.test(encoding) ? zlib.unzipSync : undefined, zlib.constants.Z_SYNC_FLUSH];
}

/** `warn` is told of an encoding that this runtime cannot undo. */
export const decompressing =
  (warn: (message: string) => void): Decompress =>
  (bytes, given) => {
    const encoding = given.trim().toLowerCase();
    const [decode, finishFlush] = decoderOf(encoding);
    if (!decode && encoding === 'zstd')
      warn('Model calls that are compressed with zstd are not read. Use Node 22.15 or later.');
    try {
      // A stream that was left early is read as far as it goes.
      return decode?.(bytes, { finishFlush, maxOutputLength: MAX_BODY_BYTES });
    } catch {
      return undefined;
    }
  };
