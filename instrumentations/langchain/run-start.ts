import { type AdapterKit, type Fields, fieldsOf } from '../../src/observer/index.js';
import { runningConfig } from './origin.js';

const STARTS = ['invoke', 'stream', 'streamEvents'];

/**
 * Whose run it is can be told only where the app begins it, so its config carries that on. The package exports neither the
 * agent's class nor the graph's, so they are taken from an agent.
 */
export function watchRunStarts(agent: object, { patcher, reporter }: AdapterKit): void {
  for (const runnable of [agent, fieldsOf(agent).graph])
    for (const name of STARTS)
      patcher.method<unknown, [unknown, Fields?]>(
        Object.getPrototypeOf(runnable),
        name,
        (_, [input, config, ...rest]) => {
          // A run that is given none takes that of the run around it.
          const configurable = reporter.carryingOwner(fieldsOf(config?.configurable ?? runningConfig().configurable));
          return configurable && { args: [input, { ...config, configurable }, ...rest] };
        },
      );
}
