import type { AsyncLocalStorage } from 'node:async_hooks';
import { type Fields, fieldsOf, isFields, type Origin, stringOf } from '../../src/observer/index.js';

/** Reads a middleware's `runtime` or a model's call options, which have these fields in common. */
export function originOf(run: object): Origin {
  const { configurable, metadata = runningConfig().metadata, writer } = fieldsOf(run);
  const { thread_id: id, checkpoint_ns: namespace } = fieldsOf(configurable);
  const nesting = nestingOf(stringOf(namespace) ?? '');
  const hasId = id !== undefined && id !== null && id !== '' && !isFields(id);
  return {
    framework: 'langchain',
    agentName: stringOf(fieldsOf(metadata).lc_agent_name),
    // An agent inside another graph inherits its thread id, but has a history of its own.
    conversation: hasId ? { id: String(id), branch: nesting || undefined } : undefined,
    // LangGraph makes one writer for each run, and hands it down to the graphs inside.
    thread: typeof writer === 'function' && !nesting ? writer : undefined,
    run: isFields(configurable) ? configurable : undefined,
  };
}

/** The nodes around this graph, from `node:task|node:task`. An agent that a tool calls begins afresh in each task. */
const nestingOf = (namespace: string): string =>
  namespace
    .split('|')
    .slice(0, -1)
    .map((step) => (step.startsWith('tools:') ? step : step.split(':')[0]))
    .join('|');

/** A middleware is not handed its node's metadata; LangChain keeps it where all its copies can find it. */
export function runningConfig(): Fields {
  const storage: AsyncLocalStorage<unknown> | undefined = Reflect.get(
    globalThis,
    Symbol.for('ls:tracing_async_local_storage'),
  );
  return fieldsOf(Reflect.get(fieldsOf(fieldsOf(storage?.getStore()).extra), Symbol.for('lc:child_config')));
}
