import type { Session } from '@openai/agents';
import { serverHoldsHistory } from '../../src/formats/openai-agents.js';
import { type AdapterKit, fieldsOf, guard, isFields, stringOf } from '../../src/observer/index.js';
import { type Activity, currentActivity, noteFiltered, release, scopeOf } from './activity.js';
import { type Filters, watchFilters } from './filters.js';
import { watchMethod } from './host.js';
import { watchModel } from './model.js';
import { watchOwnSession } from './own-session.js';
import { watchSessionCalls } from './session-calls.js';

interface Runner {
  readonly config: Filters & { readonly model?: unknown; readonly modelProvider: object };
}

type RunArguments = [agent: unknown, input: unknown, options?: Filters & { session?: Session }];

/** A streamed run returns at once. This internal promise of its result settles with the run, and never rejects. */
interface RunResult {
  _getStreamLoopPromise?(): Promise<void> | undefined;
}

/** `run()` goes through a `Runner` too. */
export function patchRunner(prototype: object, kit: AdapterKit): void {
  kit.patcher.method<Runner, RunArguments, Promise<RunResult>>(prototype, 'run', ({ config }, args) => {
    const [agent, input, options] = args;
    const session = options?.session;
    const activity: Activity = { session, agentName: nameOf(agent), calls: session && { session }, borrowed: [] };
    kit.reporter.beginRun(activity);
    const chosen: Filters = {
      sessionInputCallback: options?.sessionInputCallback ?? config.sessionInputCallback,
      callModelInputFilter: options?.callModelInputFilter ?? config.callModelInputFilter,
    };
    // A run that is resumed takes these from its state.
    const { _conversationId, _previousResponseId, _currentAgent = agent } = fieldsOf(input);
    const isOnServer = serverHoldsHistory(options) || Boolean(_conversationId ?? _previousResponseId);
    const filters = watchFilters(
      chosen,
      { isOnServer, agentInstructions: fieldsOf(_currentAgent).instructions },
      activity,
      kit,
    );
    const isFiltered = Object.keys(filters).length > 0;
    guard(() => {
      watchModels(activity, kit, config.model, fieldsOf(_currentAgent).model);
      watchProvider(config.modelProvider, activity, kit);
    });
    if (session) guard(() => watchSession(session, isFiltered, activity, kit));

    const end = (): Promise<void> | undefined => {
      const reading = guard(() => activity.writes?.abandon?.());
      release(activity);
      return reading;
    };
    return {
      args: isFiltered ? [agent, input, { __proto__: options, ...options, ...filters }] : args,
      scope: scopeOf(activity),
      returned(result) {
        const streaming = result._getStreamLoopPromise?.();
        return streaming ? void streaming.then(end, end) : end();
      },
      threw: end,
    };
  });

  // A handoff changes the agent in mid-run.
  kit.patcher.method(prototype, 'emit', (_runner, [event, runContext, agent]) => {
    const activity = currentActivity();
    if (!activity?.borrowed || event !== 'agent_start') return undefined;
    Object.assign(activity, {
      agentName: nameOf(agent),
      followsHandoff: activity.runContext !== undefined,
      runContext,
    });
    watchModels(activity, kit, fieldsOf(agent).model);
    return undefined;
  });
}

/** Apart from the plan of `run`, whose variables a class's lasting patch would keep alive, the session among them. */
function watchProvider(provider: object, run: Activity, kit: AdapterKit): void {
  watchMethod(kit.patcher, run, provider, 'getModel', () => ({
    returned: (model) => watchModels(currentActivity(), kit, model),
  }));
}

/** A model given by name comes from the provider. */
function watchModels(run: Activity | undefined, kit: AdapterKit, ...models: unknown[]): void {
  for (const model of models) if (isFields(model)) watchModel(model, kit, run);
}

function watchSession(session: Session, isFiltered: boolean, run: Activity, kit: AdapterKit): void {
  noteFiltered(session, isFiltered);
  if (typeof fieldsOf(session).runCompaction === 'function') watchOwnSession(session, kit, run);
  watchSessionCalls(session, kit.patcher, run);
}

const nameOf = (agent: unknown): string | undefined => stringOf(fieldsOf(agent).name);
