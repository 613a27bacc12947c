import type { BaseLlm, InvocationContext, LLMRegistry, LlmAgent, LlmRequest, LlmResponse } from '@google/adk';
import {
  type AdapterKit,
  AsyncSlot,
  fieldsOf,
  historyOf,
  isFields,
  observeIterator,
  readUsage,
  stringOf,
} from '../../src/observer/index.js';
import { classWith } from './classes.js';
import { originOf } from './compactors.js';
import { type Content, readRequest } from './items.js';

/** What was seen of the summariser during one compaction. */
export interface SummarizerWork {
  type?: string | undefined;
  /** Ends each call, the innermost first: a summariser may take one response and never close the stream. */
  readonly callEnders: (() => void)[];
  /** Set while its latest step has failed, whoever caught the error. */
  failure?: { readonly error: unknown } | undefined;
}

/** Set inside a compactor. */
export const summarizing = new AsyncSlot<SummarizerWork>();

/** The requests that agents have built. A call that a tool or a callback makes is no turn of the conversation. */
const agentRequests = new WeakMap<LlmRequest, InvocationContext>();

/** The call is reported only when it reaches the model, since a callback may answer in the model's place. */
export function watchAgentClass(prototype: LlmAgent, registry: typeof LLMRegistry, kit: AdapterKit): void {
  kit.patcher.method<LlmAgent, [InvocationContext, LlmRequest]>(
    prototype,
    'callLlmAsync',
    (agent, [invocation, request]) => {
      agentRequests.set(request, invocation);
      const model = modelOf(agent);
      const instance = typeof model === 'string' ? Object.create(registry.resolve(model).prototype) : model;
      const modelClass = isFields(instance) && classWith('generateContentAsync', instance);
      if (modelClass) watchModelClass(modelClass, kit);
      return undefined;
    },
  );
}

/** Not by `canonicalModel`, which would construct a model from its name. */
function modelOf(agent: unknown): unknown {
  const { model, parentAgent } = fieldsOf(agent);
  return model || (parentAgent && modelOf(parentAgent));
}

export function watchModelClass(prototype: object, { patcher, reporter }: AdapterKit): void {
  type Responses = AsyncGenerator<LlmResponse>;
  patcher.method<BaseLlm, [LlmRequest], Responses>(prototype, 'generateContentAsync', (llm, [request]) => {
    const work = summarizing.getStore();
    const invocation = agentRequests.get(request);
    if (!work && !invocation) return undefined;
    const call = reporter.modelCall({
      model: stringOf(request.model ?? llm.model),
      instructions: request.config?.systemInstruction,
      ...(invocation && originOf(invocation)),
      ...readRequest(request.contents, invocation?.session.events ?? []),
    });

    const output: Content[] = [];
    let usage: LlmResponse['usageMetadata'];
    const yielded = (response: LlmResponse): void => {
      if (work) work.failure = undefined;
      // In a stream, each count is the total so far, and the partial responses are repeated whole.
      usage = response.usageMetadata ?? usage;
      if (response.content && !response.partial) output.push(response.content);
    };
    const ended = (): void => call.replied({ usage: readUsage(usage), output: historyOf(output) });
    const threw = (error: unknown): void => {
      if (work) work.failure = { error };
      if (usage) ended();
      else call.failed();
    };
    work?.callEnders.unshift(ended);
    // ADK runs tools between the steps, so they stay outside the call.
    const steps = { scope: call, yielded, ended, threw };
    return { scope: call, threw, wrapResult: (responses) => observeIterator(responses, steps) };
  });
}
