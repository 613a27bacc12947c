// From "it forgot my allergy" to the compaction that did it, with the commands that a user would type.

import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startScriptedOpenAI } from '../support/scripted-openai.js';
import { QUESTIONS, script } from './script.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
const COMMAND = join(
  dirname(createRequire(import.meta.url).resolve('otel-compaction/package.json')),
  'dist/cli/main.js',
);
const FOLDER = '.compaction/demo';
const PAGE = `${FOLDER}/report.html`;

/** Shows the command and runs it, from the build that `npm install` made. */
async function run(command: string, { input = '', env = {} } = {}): Promise<{ stdout: string; stderr: string }> {
  console.log(`\n$ npx otel-compaction ${command}\n`);
  const args = command.split(' ').map((word) => (word === 'node' ? process.execPath : word));
  const running = promisify(execFile)(process.execPath, [COMMAND, ...args], {
    cwd: ROOT,
    env: { ...process.env, ...env },
  });
  running.child.stdin?.end(input);
  return running;
}

await rm(join(ROOT, FOLDER), { recursive: true, force: true });
console.log('A trip planner on the OpenAI client, which knows nothing of this package, talks to a scripted model.');

const model = await startScriptedOpenAI(script());
const { stdout: chat } = await run(`record --archive --dir ${FOLDER} -- node examples/demo/app.mjs`, {
  input: QUESTIONS.join('\n'),
  env: { OPENAI_BASE_URL: model.baseURL, OPENAI_API_KEY: 'scripted' },
}).finally(model.close);
const lines = chat.trimEnd().split('\n');
console.log([lines[0], `       … ${QUESTIONS.length - 2} turns later …`, ...lines.slice(-2)].join('\n'));
console.log('\nIt forgot the allergy, and nothing failed. Where did it go?');

console.log((await run(`lost --dir ${FOLDER}`)).stdout.trimEnd());
console.log((await run(`explain allergy --dir ${FOLDER}`)).stdout.trimEnd());

await run(`report --dir ${FOLDER} --html ${PAGE} --with-content`);
console.log(`Open ${PAGE} in a browser to see what each summary kept and dropped.`);
