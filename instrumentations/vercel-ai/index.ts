import type { Adapter, AdapterKit, Fields, ModuleExports } from '../../src/observer/index.js';
import { fieldsOf, guard, stringOf } from '../../src/observer/index.js';
import { type Provider, type Run, watchModel } from './model.js';
import { watchPrepareStep } from './prepare-step.js';

/** The last three may be missing. Those for objects take no steps, but may be a summariser. */
const FUNCTIONS = ['generateText', 'streamText', 'experimental_streamTextLowMemory', 'generateObject', 'streamObject'];

/** The SDK never compacts by itself: the user's `prepareStep` does, or the provider, inside a reply. */
export const vercelAi: Adapter = {
  name: 'Vercel AI SDK',
  modules: ['ai'],
  oldestVersion: '6.0.0',

  recognizes: generatesText,

  patch(exports, kit) {
    if (!generatesText(exports)) throw new TypeError('it does not export generateText and streamText');
    const { patcher } = kit;
    // An agent calls the functions from inside the module, with the options that this method gives it.
    const { prototype } = exports.ToolLoopAgent as { prototype: object };
    patcher.method<{ id?: string }, unknown[], Promise<Fields>>(prototype, 'prepareCall', (agent) => {
      const thread = newThread(kit);
      return {
        wrapResult: (prepared) =>
          prepared.then((options) => guard(() => watchRun(options, exports, kit, thread, agent.id)) ?? options),
      };
    });

    const wrap = (original: unknown): unknown =>
      patcher.wrap(original as (options: Fields) => unknown, (_self, [options, ...rest]) => ({
        args: [watchRun(options, exports, kit, newThread(kit)), ...rest],
      }));
    return Object.fromEntries(FUNCTIONS.filter((name) => name in exports).map((name) => [name, wrap(exports[name])]));
  },
};

function generatesText(exports: ModuleExports): boolean {
  return 'generateText' in exports && 'streamText' in exports;
}

function newThread({ reporter }: AdapterKit): object {
  const thread = {};
  reporter.beginRun(thread);
  return thread;
}

/** The options of one call, with `prepareStep` watched; or else the model, which only `prepareStep` is ever shown. */
function watchRun(options: Fields, exports: ModuleExports, kit: AdapterKit, thread: object, agentId?: string): Fields {
  const { functionId } = fieldsOf(options.telemetry ?? options.experimental_telemetry);
  const run: Run = {
    ...kit,
    origin: { framework: 'vercel_ai', agentName: stringOf(functionId) ?? agentId, thread },
    gateway: exports.gateway as Provider,
  };
  const watched =
    typeof options.prepareStep === 'function'
      ? { prepareStep: watchPrepareStep(options, run) }
      : { model: watchModel(options.model, run, options) };
  // The prototype keeps whatever the options inherit.
  return { __proto__: options, ...options, ...watched };
}
