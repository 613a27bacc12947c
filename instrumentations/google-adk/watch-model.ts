import type { BaseLlm, InvocationContext, LLMRegistry, LlmAgent, LlmRequest, LlmResponse } from '@google/adk';
import { readAdkReply, readAdkRequest } from '../../src/formats/google-adk.js';
import { type AdapterKit, AsyncSlot, fieldsOf, isFields, observeIterator, stringOf } from '../../src/observer/index.js';
import { classWith } from './classes.js';
import { originOf } from './compactors.js';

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
  patcher.method<BaseLlm, [LlmRequest, boolean?], Responses>(
    prototype,
    'generateContentAsync',
    (llm, [request, isStreamed]) => {
      const work = summarizing.getStore();
      const invocation = agentRequests.get(request);
      if (!work && !invocation) return undefined;
      const call = reporter.modelCall({
        model: stringOf(request.model ?? llm.model),
        ...(invocation && originOf(invocation)),
        ...readAdkRequest(request, invocation?.session.events ?? []),
      });

      const responses: LlmResponse[] = [];
      const ended = (): void => call.replied(readAdkReply(responses));
      const yielded = (response: LlmResponse): void => {
        if (work) work.failure = undefined;
        const { partial, content, usageMetadata, finishReason } = response;
        if (!partial) responses.push(response);
        else if (usageMetadata) responses.push({ usageMetadata });
        // ADK runs the tool before it asks for more, and after a transfer that may bring this agent's next request.
        if (!partial && (!isStreamed || finishReason) && content?.parts?.some((part) => part.functionCall)) ended();
      };
      const threw = (error: unknown): void => {
        if (work) work.failure = { error };
        if (responses.some((response) => response.usageMetadata)) ended();
        else call.failed(error);
      };
      work?.callEnders.unshift(ended);
      // ADK runs tools between the steps, so they stay outside the call.
      const steps = { scope: call, yielded, ended, threw };
      return { scope: call, threw, wrapResult: (stream) => observeIterator(stream, steps) };
    },
  );
}
