import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** `@scope/name/subpath` belongs to `@scope/name`. */
export const packageOf = (specifier: string): string =>
  specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');

/** Adapters name files with slashes, on Windows too. */
export const withSlashes = (name: string): string => name.replaceAll('\\', '/');

/** The folder of the installed copy of a package to which a file path or URL belongs, if it belongs to one. */
export function packageFolder(file: string, packageName: string): string | undefined {
  const path = withSlashes(file);
  const start = path.lastIndexOf('/node_modules/');
  const folder = `/node_modules/${packageName}/`;
  return start >= 0 && path.startsWith(folder, start) ? file.slice(0, start + folder.length - 1) : undefined;
}

export function installedVersion(folder: string): string | undefined {
  const manifest: { version?: unknown } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return typeof manifest.version === 'string' ? manifest.version : undefined;
}

export const isOlder = (version: string, than: string): boolean => compareVersions(version, than) < 0;

/** A pre-release counts as the release that it leads to, since it has that one's shape. */
function compareVersions(left: string, right: string): number {
  const part = (version: string, index: number): number => Number.parseInt(version.split('.')[index] ?? '0', 10);
  return [0, 1, 2].map((index) => part(left, index) - part(right, index)).find((difference) => difference !== 0) ?? 0;
}
