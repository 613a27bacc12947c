import { modelReply } from '../../src/formats/vercel-ai-reply.js';
import { editsAllowedIn, type Messages, readModelRequest } from '../../src/formats/vercel-ai-request.js';
import {
  type AdapterKit,
  type CallObserver,
  type Fields,
  fieldsOf,
  guard,
  itemsOf,
  numberOf,
  type Origin,
  stringOf,
} from '../../src/observer/index.js';
import { ProviderCompactions } from '../../src/observer/provider-compactions.js';
import { observeTurn } from '../shared/client-call.js';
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

/** A proxy of the model that only the SDK sees. It is called inside the inference span, and apart from the tools. */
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
  options: Fields,
  { reporter, origin }: Run,
  attempts: Attempts,
  messages: Messages | undefined,
): CallObserver<PromiseLike<Fields>> {
  const allowed = editsAllowedIn(options);
  const request = readModelRequest(options, messages);
  const call = reporter.modelCall({
    ...origin,
    ...request,
    model: stringOf(model.modelId),
    // A provider's model is of a class. `wrapLanguageModel` gives a plain object.
    mayBeEdited: model.constructor?.name === 'Object',
    reportsCompactions: allowed.length > 0,
  });
  const items = () => request.history && itemsOf(request.history);
  const instructions = () => items()?.filter(({ role }) => role === 'instruction') ?? [];
  // The SDK reaches providers without their clients, so no other adapter sees what they did in a reply.
  const reply = observeTurn(call, modelReply, new ProviderCompactions(call, allowed, { items, instructions }));

  function failed(error: unknown): void {
    // The SDK retries above the model, and all the attempts are one compaction.
    const isRetried = fieldsOf(error).isRetryable === true && attempts.failed++ < attempts.maxRetries;
    if (isRetried) call.failed(error);
    else reply.threw(error);
  }

  function answered(result: Fields): Fields {
    attempts.failed = 0;
    if (result.stream) return { ...result, stream: watchStream(result.stream as ReadableStream, reply) };
    reply.parsed(result);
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
