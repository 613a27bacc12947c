import { type AdapterKit, fieldsOf } from '../../src/observer/index.js';

const STARTS = ['invoke', 'stream', 'streamEvents'];

/**
 * Whose run it is can be told only where the app begins it, and the core looks at every call that is patched. The
 * package exports neither the agent's class nor the graph's, so they are taken from an agent.
 */
export function watchRunStarts(agent: object, { patcher }: AdapterKit): void {
  for (const runnable of [agent, fieldsOf(agent).graph])
    for (const name of STARTS) patcher.method(Object.getPrototypeOf(runnable), name, () => undefined);
}
