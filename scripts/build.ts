// Builds dist/, in the package folder given as the argument or else in this one.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, transform } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = process.argv[2] ? join(resolve(process.argv[2]), 'dist') : join(root, 'dist');

const RELATIVE_IMPORT = /((?:from |import |import\()["'])(\.\.?\/[^"']+)\.js(["'])/g;
const withCommonJsImports = (source: string): string => source.replace(RELATIVE_IMPORT, '$1$2.cjs$3');

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** Entry points that are bundled together share one copy of their common code. */
async function bundle(entryPoints: string[]): Promise<{ path: string; text: string }[]> {
  const options = {
    absWorkingDir: root,
    entryPoints: entryPoints.map((entry) => ({ in: entry, out: entry.replace(/^src\/(?:node\/)?|\.ts$/g, '') })),
    outdir: dist,
    chunkNames: 'shared-[hash]',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    target: 'node20',
    // Otherwise such a literal becomes a `new RegExp`, which is compiled at each use.
    supported: { 'regexp-unicode-property-escapes': true },
    format: 'esm',
    write: false,
  } satisfies BuildOptions;
  const { outputFiles } = await build(options);
  for (const { path, text } of outputFiles) write(path, text);
  return outputFiles;
}

/** esbuild splits only ESM, so the CommonJS files are translated from those one by one. */
async function bundleInBothFormats(entryPoints: string[]): Promise<void> {
  for (const { path, text } of await bundle(entryPoints)) {
    const { code } = await transform(withCommonJsImports(text), {
      format: 'cjs',
      platform: 'node',
      define: { 'import.meta.url': 'undefined' },
    });
    write(path.replace(/\.js$/, '.cjs'), code);
  }
}

/** Keeps only the declarations that the entry points reach: the adapters' own would need their SDKs installed. */
function declare(entryPoints: string[]): void {
  const emitted = join(dist, 'all-types');
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--outDir', emitted], {
    cwd: root,
    stdio: 'inherit',
  });

  const reached = new Set(entryPoints.map((entry) => join(entry.replace(/\.ts$/, ''))));
  for (const module of reached) {
    const text = readFileSync(join(emitted, `${module}.d.ts`), 'utf8');
    write(join(dist, 'types', `${module}.d.ts`), text);
    write(join(dist, 'types', `${module}.d.cts`), withCommonJsImports(text));
    for (const [, , path = ''] of text.matchAll(RELATIVE_IMPORT)) reached.add(join(dirname(module), path));
  }
  rmSync(emitted, { recursive: true });
}

const ENTRIES = ['index', 'register', 'testing', 'redis', 's3'].map((name) => `src/node/${name}.ts`);

rmSync(dist, { recursive: true, force: true });
await bundleInBothFormats(ENTRIES);
await bundleInBothFormats(['src/semconv.ts']);
await bundle(['src/node/loading/async-hook.ts']);
await bundle(['src/cli/main.ts']);
await bundleInBothFormats(['src/cli/record/preload.ts']);
// It is only ever required.
rmSync(join(dist, 'cli/record/preload.js'));
await build({
  absWorkingDir: root,
  entryPoints: ['src/cli/report/browser/search.ts'],
  outfile: join(dist, 'cli/page-search.js'),
  bundle: true,
  minify: true,
  target: 'es2022',
});
declare([...ENTRIES, 'src/semconv.ts']);
