// Fails where an import runs against the layout or two files import each other.
// It checks the folder given as the argument, or else this package.
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Each imports only from those before it, types included. A `*` makes each folder a layer that no sibling imports. */
const LAYERS = [
  'src/semconv',
  'src/base/',
  'src/model/',
  'src/formats/',
  'src/engine/',
  'src/sinks/',
  'src/observer/',
  'instrumentations/fetch/',
  'instrumentations/shared/',
  'instrumentations/*/',
  'instrumentations/index',
  'src/node/',
  'src/cli/',
];

/** The layers before this one are to run on other runtimes too. */
const FIRST_ON_NODE = LAYERS.indexOf('src/node/');
const PORTABLE_BUILTIN = 'node:async_hooks';

const IMPORT = /(?:\bfrom |^import |\bimport\(|\brequire\()'([^']+)'/gm;
const COMMENT_LINE = /^\s*(?:\/\/|\/?\*).*$/gm;

const PATTERNS = LAYERS.map((layer) => new RegExp(`^${layer.replace('*', '[^/]+')}`));

function layerOf(path: string): { rank: number; name: string } | undefined {
  for (const [rank, pattern] of PATTERNS.entries()) {
    const name = pattern.exec(path)?.[0];
    if (name) return { rank, name };
  }
  return undefined;
}

const specifiersIn = (source: string): string[] =>
  [...source.replace(COMMENT_LINE, '').matchAll(IMPORT)].map(([, specifier = '']) => specifier);

const fileAt = (importer: string, specifier: string): string =>
  posix.join(posix.dirname(importer), specifier).replace(/\.js$/, '.ts');

function* faultsIn(file: string, imports: ReadonlyMap<string, readonly string[]>): Generator<string> {
  const own = layerOf(file);
  if (!own) {
    yield `${file} is in no layer.`;
    return;
  }
  for (const specifier of imports.get(file) ?? []) {
    if (specifier.startsWith('.')) {
      const imported = fileAt(file, specifier);
      const other = layerOf(imported);
      if (file < imported && imports.get(imported)?.some((back) => fileAt(imported, back) === file))
        yield `${file} and ${imported} import each other.`;
      if (!other || (other.name !== own.name && other.rank >= own.rank))
        yield `${file} imports ${specifier}, which does not come before ${own.name}.`;
    } else if (isBuiltin(specifier) && specifier !== PORTABLE_BUILTIN && own.rank < FIRST_ON_NODE) {
      yield `${file} imports ${specifier}. Of Node, ${own.name} may import only ${PORTABLE_BUILTIN}.`;
    }
  }
}

const root = process.argv[2] ?? fileURLToPath(new URL('..', import.meta.url));
const files = ['src', 'instrumentations']
  .flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  )
  .filter((file) => file.endsWith('.ts'));
const imports = new Map(
  files.map((file) => [file.replaceAll('\\', '/'), specifiersIn(readFileSync(join(root, file), 'utf8'))]),
);
const faults = [...imports.keys()].flatMap((file) => [...faultsIn(file, imports)]);

if (faults.length > 0) {
  console.error([...faults, 'The layers are listed in scripts/check-imports.ts.'].join('\n'));
  process.exitCode = 1;
}
