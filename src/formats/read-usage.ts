import { type Fields, fieldsOf, numberOf } from '../base/values.js';
import type { TokenUsage } from '../model/observation.js';

/** Usage in the shape of OpenAI (Responses, Chat), Anthropic, Gemini, Bedrock's Converse, LangChain, `ai`, pi or our own. */
export function readUsage(value: unknown): TokenUsage | undefined {
  const usage = fieldsOf(value);
  const input = numberOf(
    usage.inputTokens ?? usage.input_tokens ?? usage.prompt_tokens ?? usage.promptTokenCount ?? usage.input,
  );
  const output = numberOf(
    usage.outputTokens ?? usage.output_tokens ?? usage.completion_tokens ?? usage.candidatesTokenCount ?? usage.output,
  );
  if (input === undefined && output === undefined) return undefined;

  const breakdown =
    usage.input_tokens_details ?? usage.prompt_tokens_details ?? usage.input_token_details ?? usage.inputTokenDetails;
  const details = fieldsOf(breakdown);
  // Anthropic, Converse and pi count the cache beside the input. A gateway such as LiteLLM passes Anthropic's fields
  // on in OpenAI's shape, whose input already has them.
  const readBeside = numberOf(usage.cache_read_input_tokens ?? usage.cacheReadInputTokens ?? usage.cacheRead);
  const writtenBeside = numberOf(usage.cache_creation_input_tokens ?? usage.cacheWriteInputTokens ?? usage.cacheWrite);
  const includesCache = (usage.prompt_tokens ?? breakdown ?? undefined) !== undefined;
  const uncounted = includesCache ? 0 : (readBeside ?? 0) + (writtenBeside ?? 0);
  const readWithin = numberOf(
    usage.cacheReadTokens ??
      usage.cachedContentTokenCount ??
      details.cached_tokens ??
      usage.cached_tokens ??
      details.cache_read ??
      details.cacheReadTokens,
  );
  const writtenWithin = numberOf(
    usage.cacheWriteTokens ?? details.cache_write_tokens ?? details.cache_creation ?? details.cacheWriteTokens,
  );
  const writtenForHour =
    numberOf(usage.hourCacheWriteTokens ?? fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens) ?? 0;
  return {
    inputTokens: input === undefined ? undefined : input + uncounted,
    outputTokens: output === undefined ? undefined : output + uncountedReasoning(usage, (input ?? 0) + output),
    cacheReadTokens: readBeside ?? readWithin,
    cacheWriteTokens: writtenBeside ?? writtenWithin,
    ...(writtenForHour > 0 && { hourCacheWriteTokens: writtenForHour }),
  };
}

/** Gemini's output leaves out reasoning. So does xAI's, which only its total shows. */
function uncountedReasoning(usage: Fields, counted: number): number {
  const reasoning = numberOf(fieldsOf(usage.completion_tokens_details).reasoning_tokens) ?? 0;
  return numberOf(usage.thoughtsTokenCount) ?? (usage.total_tokens === counted + reasoning ? reasoning : 0);
}

const sum = (one: number | undefined, other: number | undefined): number | undefined =>
  one === undefined || other === undefined ? undefined : one + other;

export function sumOfUsage(earlier: TokenUsage | undefined, later: TokenUsage | undefined): TokenUsage | undefined {
  if (!earlier || !later) return earlier ?? later;
  const writtenForHour = (earlier.hourCacheWriteTokens ?? 0) + (later.hourCacheWriteTokens ?? 0);
  return {
    inputTokens: sum(earlier.inputTokens, later.inputTokens),
    outputTokens: sum(earlier.outputTokens, later.outputTokens),
    cacheReadTokens: sum(earlier.cacheReadTokens, later.cacheReadTokens),
    cacheWriteTokens: sum(earlier.cacheWriteTokens, later.cacheWriteTokens),
    ...(writtenForHour > 0 && { hourCacheWriteTokens: writtenForHour }),
  };
}
