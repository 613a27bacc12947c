import { execFile, execFileSync, fork } from 'node:child_process';
import { promisify } from 'node:util';
import { ROOT } from './subjects.js';

export const workerFile = (name: string): string => `${ROOT}bench/out/${name}.js`;

/** The shell's own settings would turn on exporters, content capture or preloads. */
export const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(?:OTEL_|NODE_OPTIONS$)/.test(name)),
);

/** Runs Node to its end, and parses what it printed. */
export function runNode<Result>(args: readonly string[], { node = process.execPath, cwd = ROOT } = {}): Result {
  return JSON.parse(execFileSync(node, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }));
}

/** The same for a worker, while this process goes on serving it. */
export async function runWorker<Result>(name: string, setting: object): Promise<Result> {
  const args = [workerFile(name), JSON.stringify(setting)];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: ROOT, env })).stdout);
}

export interface Worker {
  ask<Answer>(question: string): Promise<Answer>;
  stop(): void;
}

/** A process that says when it is ready, and then answers each message with one. */
export async function startWorker(name: string, setting: object, execArgv: readonly string[]): Promise<Worker> {
  const child = fork(workerFile(name), [JSON.stringify(setting)], { cwd: ROOT, env, execArgv: [...execArgv] });
  const death = new Promise<never>((_, reject) =>
    child.once('exit', () => reject(new Error(`The worker for ${JSON.stringify(setting)} has ended`))),
  );
  const answer = <Answer>(): Promise<Answer> =>
    Promise.race([death, new Promise<Answer>((resolve) => child.once('message', (value) => resolve(value as Answer)))]);
  await answer();
  return {
    ask(question) {
      child.send(question);
      return answer();
    },
    stop: () => void child.kill(),
  };
}
