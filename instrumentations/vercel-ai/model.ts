import {
  type AdapterKit,
  type CallObserver,
  type Fields,
  fieldsOf,
  guard,
  historyOf,
  listOf,
  numberOf,
  type Origin,
  readItem,
  stringOf,
} from '../../src/observer/index.js';
import { summaryAskedIn } from '../shared/anthropic-edits.js';
import { asSent, fromLastCompaction, holdsCompaction, type Messages } from './messages.js';
import { askedIn, serverHistoryOf } from './providers.js';
import { reportRefusal, reportReply } from './reply.js';
import { watchStream } from './stream.js';

export interface Provider {
  languageModel(id: string): unknown;
}

/** One call of `generateText` or its like, with all its steps. */
export interface Run extends AdapterKit {
  readonly origin: Origin;
  /** The SDK's own provider for a model that is named by a string. */
  readonly gateway: Provider;
}

/** The SDK's own, for each step. */
const DEFAULT_MAX_RETRIES = 2;

interface Attempts {
  /** Since the last answer. */
  failed: number;
  readonly maxRetries: number;
}

type ModelMethod = (request: Fields) => PromiseLike<Fields>;

/**
 * A stand-in for the model that only the SDK sees. It is called inside the inference span, and apart from the tools.
 * `messages` are those that `prepareStep` left, since the SDK's prompt holds files in another shape.
 */
export function watchModel(given: unknown, run: Run, { maxRetries }: Fields, messages?: Messages): unknown {
  const provider: Provider = Reflect.get(globalThis, 'AI_SDK_DEFAULT_PROVIDER') ?? run.gateway;
  const model = fieldsOf(typeof given === 'string' ? provider.languageModel(given) : given);
  if (model.specificationVersion === undefined) return given;
  const attempts: Attempts = { failed: 0, maxRetries: numberOf(maxRetries) ?? DEFAULT_MAX_RETRIES };
  const watched = (method: ModelMethod): ModelMethod =>
    run.patcher.wrap(method.bind(model), (_self, [request]) => watchCall(model, request, run, attempts, messages));
  // The target is not the model, which may be frozen.
  return new Proxy(
    {},
    {
      has: (_target, name) => name in model,
      get(_target, name) {
        const value: unknown = Reflect.get(model, name);
        if (typeof value !== 'function') return value;
        return name === 'doGenerate' || name === 'doStream' ? watched(value as ModelMethod) : value.bind(model);
      },
    },
  );
}

function watchCall(
  model: Fields,
  { prompt, providerOptions }: Fields,
  { reporter, origin }: Run,
  attempts: Attempts,
  messages: Messages | undefined,
): CallObserver<PromiseLike<Fields>> {
  const asked = askedIn(providerOptions);
  const onServer = serverHistoryOf(providerOptions);
  const context = messages ? asSent(messages) : fromLastCompaction(listOf(prompt));
  const history = onServer ? undefined : historyOf(context);
  const call = reporter.modelCall({
    ...origin,
    ...onServer,
    model: stringOf(model.modelId),
    history,
    summary: holdsCompaction(context[0]) ? readItem(context[0]) : undefined,
    reportsCompactions: asked.length > 0,
  });

  function failed(error: unknown): void {
    // The SDK retries above the model, and all the attempts are one compaction.
    const isRetried = fieldsOf(error).isRetryable === true && attempts.failed++ < attempts.maxRetries;
    if (!isRetried) reportRefusal(call, summaryAskedIn(asked), error, history);
    call.failed();
  }

  function answered(result: Fields): Fields {
    attempts.failed = 0;
    const replied = (reply: Fields): void => reportReply(call, reply, asked, history);
    const keepsText = summaryAskedIn(asked) !== undefined;
    if (result.stream) return { ...result, stream: watchStream(result.stream as ReadableStream, keepsText, replied) };
    replied(result);
    return result;
  }

  return {
    scope: call,
    threw: failed,
    wrapResult: (pending) =>
      Promise.resolve(pending).then(
        (result) => guard(() => answered(result)) ?? result,
        (error: unknown) => {
          guard(() => failed(error));
          throw error;
        },
      ),
  };
}
