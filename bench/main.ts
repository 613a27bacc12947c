// npm run bench -- [requests] [accounting] [startup] [footprint] [heap] [shared] [import] [reading] [recording]
//   [--node PATH]... [--only TEXT]
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import type { Row } from './figures.js';
import { accounting } from './rows/accounting.js';
import { footprint } from './rows/footprint.js';
import { heap } from './rows/heap.js';
import { importing } from './rows/import.js';
import { reading } from './rows/reading.js';
import { recording } from './rows/recording.js';
import { requests } from './rows/requests.js';
import { shared } from './rows/shared.js';
import { startup } from './rows/startup.js';
import { PEERS_FOLDER, ROOT } from './subjects.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { node: { type: 'string', multiple: true, default: [] }, only: { type: 'string', default: '' } },
});
const sections: Record<string, () => AsyncIterable<Row>> = {
  requests: () => requests(values.only),
  accounting,
  startup: () => startup([process.execPath, ...values.node]),
  footprint,
  heap,
  shared,
  import: () => importing(values.only),
  reading,
  recording,
};
const chosen = (positionals.length > 0 ? positionals : Object.keys(sections)).map((name) => {
  const section = sections[name];
  if (section) return section;
  throw new Error(`There is no section "${name}". Choose from: ${Object.keys(sections).join(', ')}`);
});

const run = (command: string, cwd: string): void => void execSync(command, { cwd, stdio: ['ignore', 2, 2] });
if (!existsSync(`${PEERS_FOLDER}node_modules`)) run('npm ci --ignore-scripts --no-audit --no-fund', PEERS_FOLDER);
run('npm run --silent build', ROOT);
// The workers run on plain Node. Without our tsconfig's paths, the package's name leads to dist/.
await build({
  entryPoints: [`${ROOT}bench/workers/*.ts`],
  outdir: `${ROOT}bench/out`,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  tsconfigRaw: {},
});

console.log(`Node ${process.versions.node}, ${process.platform}, ${cpus().length} cores of ${cpus()[0]?.model}.\n`);
console.log('| work | ours | beside | target | met |\n|---|---|---|---|---|');
for (const section of chosen) {
  for await (const { work, ours, beside, target, isMet } of section())
    console.log(
      `| ${work} | ${ours} | ${beside} | ${target} | ${isMet === undefined ? '' : isMet ? 'yes' : '**no**'} |`,
    );
}
