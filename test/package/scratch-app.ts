import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, inject } from 'vitest';
import type { Sdk } from './sdks.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MANIFEST = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
export const TSX = join(ROOT, 'node_modules/tsx/dist/cli.mjs');
export const REGISTER = ['--import', 'otel-compaction/register'];
/** The output of `npm pack`, for the apps to have in place of a fresh build. */
export const TARBALL = process.env.OTEL_COMPACTION_TEST_TARBALL;

const TELEMETRY = ['@opentelemetry/api', '@opentelemetry/sdk-metrics', '@opentelemetry/sdk-trace-base'];
/** Lets the apps run on another Node than the test runner's. */
const NODE = process.env.OTEL_COMPACTION_TEST_NODE ?? process.execPath;
/** A developer's own settings must not send an app's telemetry anywhere. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(OTEL_|NODE_)/.test(name)));
const exec = promisify(execFile);

/** A folder outside the checkout, with the built package and nothing else but what it is told to install. */
export class ScratchApp {
  constructor(readonly folder: string) {}

  write(file: string, text: string) {
    mkdirSync(dirname(join(this.folder, file)), { recursive: true });
    writeFileSync(join(this.folder, file), text);
    return file;
  }

  install(...packages: string[]) {
    for (const name of packages) {
      const link = join(this.folder, 'node_modules', name);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(ROOT, 'node_modules', name), link, 'junction');
    }
    return this;
  }

  uninstall(...packages: string[]) {
    for (const name of packages) rmSync(join(this.folder, 'node_modules', name), { recursive: true });
  }

  /** Rejects unless the process ends by itself, with code 0. */
  node(...args: string[]) {
    return exec(NODE, args, { cwd: this.folder, env, timeout: 110_000 });
  }

  /** What the app reported as its last line of output, and all that it wrote to standard error. */
  async run(...args: string[]) {
    const { stdout, stderr } = await this.node(...args);
    return { ...JSON.parse(stdout.trim().split('\n').at(-1) ?? ''), stderr };
  }
}

/** The first test file that needs the package builds it for the whole run. */
async function sharedBuild() {
  const shared = inject('sharedFolder');
  const built = join(shared, 'package');
  if (existsSync(built)) return built;
  const parent = mkdtempSync(join(shared, 'building-'));
  const own = join(parent, 'package');
  if (TARBALL) await exec('tar', ['-xzf', TARBALL, '-C', parent]);
  else {
    await exec(process.execPath, [TSX, 'scripts/build.ts', own], { cwd: ROOT });
    cpSync(join(ROOT, 'package.json'), join(own, 'package.json'));
  }
  try {
    renameSync(own, built);
  } catch (error) {
    // Another worker may have finished first.
    if (!existsSync(built)) throw error;
  }
  return built;
}

/** Returns a maker of apps that have the built package and the given SDKs. */
export function scratchApps() {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'otel-compaction-')));
  let built: string;
  beforeAll(async () => {
    built = await sharedBuild();
  });
  afterAll(() => rmSync(parent, { recursive: true }));

  return (sdks: readonly Sdk[] = []) => {
    const app = new ScratchApp(mkdtempSync(join(parent, 'app-')));
    cpSync(built, join(app.folder, 'node_modules/otel-compaction'), { recursive: true });
    cpSync(join(ROOT, 'test/package/apps'), app.folder, { recursive: true });
    const wanted = sdks.flatMap((sdk) => [sdk.module, ...sdk.needs]);
    return app.install(...new Set([...Object.keys(MANIFEST.dependencies), ...TELEMETRY, ...wanted]));
  };
}

/** What a quiet app reports after one compaction on each of these. */
export function oneEach(sdks: readonly { framework: string }[]) {
  const frameworks = sdks.map((sdk) => sdk.framework).sort();
  return { spans: frameworks, counted: frameworks, stderr: '' };
}
