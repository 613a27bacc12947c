// A finding's advice, fitted to the framework, the numbers and the tools of the input.

import type { CompactionFramework } from '../../semconv.js';
import { type Agent, agentOf, howToKeep } from '../agents.js';
import { type Advice, adviceFor } from './advice.js';
import { formatCount, formatMedia, formatMoney, formatNumber, join, spaced } from './format.js';
import type { Compaction, Finding } from './model.js';

/** What a remedy can quote. */
export interface Evidence {
  /** The first that had the finding. */
  compaction?: Compaction | undefined;
  frameworks?: Set<string> | undefined;
  /** How many misses each tool had. */
  tools?: Map<string, number> | undefined;
  refetchedTokens?: number | undefined;
  overflow?: { tokens?: number | undefined; limit?: number | undefined } | undefined;
  /** What a moving window kept out of the prompt cache, and the dollars that this added. */
  uncachedTokens?: number | undefined;
  uncachedCost?: number | undefined;
}

export interface Occurrence extends Pick<Finding, 'kind' | 'name' | 'count'> {
  conversations?: number;
  evidence?: Evidence;
}

export type ByFramework = Partial<Record<CompactionFramework, string>>;

const MAX_TOOLS = 3;
const MAX_TOOL_NAME = 64;

export const LIMIT: ByFramework = {
  langchain: "In LangChain, the limit is the middleware's `trigger`, and `keep` says what stays.",
  google_adk: "In ADK, the limit is the compactor's `tokenThreshold`, and `eventRetentionSize` says what stays.",
  openai_agents:
    "In the Agents SDK, the limit is the session's `shouldTriggerCompaction`, or `compactThreshold` in `contextManagement`.",
  openai: "In OpenAI's Responses API, the limit is `compact_threshold` in `context_management`.",
  anthropic: "In Anthropic's API, the limit is the edit's `trigger` in `context_management`.",
  vercel_ai: 'In the AI SDK, cut the messages in `prepareStep`.',
};

const SUMMARY_PROMPT: ByFramework = {
  langchain: "In LangChain, say so in the middleware's `summaryPrompt`.",
  google_adk: 'In ADK, say so in the `prompt` of `LlmSummarizer`.',
  anthropic: "In Anthropic's API, say so in the compaction edit's `instructions`.",
};

const OUTPUT_LIMIT: ByFramework = {
  langchain: "In LangChain, it is `maxTokens` on the middleware's `model`.",
  vercel_ai: 'In the AI SDK, it is `maxOutputTokens`.',
  google_genai: "In Gemini's API, it is `maxOutputTokens`.",
  anthropic: "In Anthropic's API, it is `max_tokens`.",
  openai: "In OpenAI's API, it is `max_completion_tokens` or `max_output_tokens`.",
};

const WHOLE_TURNS: ByFramework = {
  langchain: "In LangChain, give `trimMessages` the option `startOn: 'human'`.",
  openai_agents: 'In the Agents SDK, have `callModelInputFilter` or the session cut just before a user message.',
  vercel_ai: 'In the AI SDK, `pruneMessages` removes a call together with its result.',
};

/** By finding, where the remedy is applied. */
const SETTINGS: ReadonlyMap<string, ByFramework> = new Map(
  Object.entries<ByFramework>({
    overflow: LIMIT,
    thrashing: LIMIT,
    over_threshold: LIMIT,
    no_reduction: LIMIT,
    fired_early: LIMIT,
    summary_truncated: OUTPUT_LIMIT,
    empty_summary: OUTPUT_LIMIT,
    broken_tool_pair: WHOLE_TURNS,
    next_call_refused: WHOLE_TURNS,
    repeated_by_user: SUMMARY_PROMPT,
    repeated_tool_call: {
      ...SUMMARY_PROMPT,
      langchain:
        'In LangChain, name the tool in `excludeTools` of `ClearToolUsesEdit`, or ask for its results in `summaryPrompt`.',
      google_adk: "ADK's `LlmSummarizer` is never shown tool results: write a summariser that renders them.",
      anthropic: "In Anthropic's API, name the tool in the edit's `exclude_tools`.",
    },
    instructions_lost: {
      langchain:
        "In LangChain, use the agent's `systemPrompt`, or give `trimMessages` the option `includeSystem: true`.",
      openai_agents: "In the Agents SDK, put them in the agent's `instructions`.",
      google_adk: "In ADK, put them in the agent's `instruction`.",
    },
    unsummarized_content: {
      langchain: "LangChain's summariser sees only the last 4,000 tokens by default: raise `trimTokensToSummarize`.",
      google_adk: "ADK's `LlmSummarizer` is shown text only: write one that renders tool calls and results.",
    },
    not_applied: {
      openai: 'Keep the `compaction` item when you append a reply.',
      anthropic: "Append the reply's whole `content`, with its `compaction` block.",
    },
    stalled: {
      openai_agents:
        'For `history_not_covered` in the Agents SDK, call `runCompaction({ force: true })` yourself, or use `contextManagement`.',
    },
    cache_busted: {
      anthropic: "In Anthropic's API, set the edit's `clear_at_least`.",
      openai_agents:
        'In the Agents SDK, have `callModelInputFilter` keep its cut where it was until the limit is reached again.',
      vercel_ai: 'In the AI SDK, have `prepareStep` keep its cut where it was until the limit is reached again.',
    },
  }),
);

/** The user of someone else's agent cannot change how it compacts: only when, and what it is always told. */
function remedyWith(agent: Agent, name: string): string {
  if (name === 'repeated_tool_call') return 'Before the agent compacts, have it note what it found in a file.';
  if (SETTINGS.get(name) !== LIMIT) return howToKeep('what must last', agent);
  return `In ${agent.name}, the limit is ${agent.limit}.`;
}

const tokens = (count: number): string => formatCount(count, 'token');

function sizesOf({ tokensBefore, tokensAfter, tokenThreshold }: Compaction): string | undefined {
  if (tokensBefore === undefined || tokensAfter === undefined) return undefined;
  const limit = tokenThreshold !== undefined && `against a limit of ${formatNumber(tokenThreshold)}`;
  return join([`went from ${formatNumber(tokensBefore)} to ${tokens(tokensAfter)}`, limit]);
}

function removalOf({ itemsRemoved, itemsBefore }: Compaction): string | undefined {
  return itemsRemoved && itemsBefore
    ? `removed ${formatNumber(itemsRemoved)} of ${formatCount(itemsBefore, 'item')}`
    : undefined;
}

/** What one compaction with the finding did, to follow "It" or "One". */
function exampleOf(name: string, compaction: Compaction): string | false | undefined {
  const { tokenThreshold, previousInputTokens, summarizer, itemsUnsummarized, mediaRemoved, callsServed, grewTo } =
    compaction;
  switch (name) {
    case 'fired_early':
      return (
        !!previousInputTokens &&
        !!tokenThreshold &&
        `fired at ${tokens(previousInputTokens)}, against a limit of ${formatNumber(tokenThreshold)}`
      );
    case 'summary_truncated':
      return !!summarizer?.outputTokens && `was cut off at ${formatCount(summarizer.outputTokens, 'output token')}`;
    case 'unsummarized_content':
      return (
        !!itemsUnsummarized &&
        join([
          `removed ${formatCount(itemsUnsummarized, 'item')} unseen`,
          !!mediaRemoved && `and in all ${formatMedia(mediaRemoved)}`,
        ])
      );
    case 'not_applied':
      return !!callsServed && `was undone after ${formatCount(callsServed, 'model call')}`;
    case 'no_reduction':
      if (grewTo === undefined) return sizesOf(compaction);
      return join([
        `was followed by a request of ${tokens(grewTo)}`,
        !!previousInputTokens && `where the one before had ${formatNumber(previousInputTokens)}`,
      ]);
    case 'thrashing':
    case 'over_threshold':
      return sizesOf(compaction);
    case 'stalled':
      return !!compaction.skipReason && `was skipped for ${quoted(compaction.skipReason)}`;
    case 'request_lost':
    case 'instructions_lost':
    case 'broken_tool_pair':
    case 'next_call_refused':
    case 'empty_summary':
    case 'summarizer_failed':
    case 'history_lost':
      return removalOf(compaction);
    default:
      return undefined;
  }
}

const quoted = (name: string): string => `\`${name.slice(0, MAX_TOOL_NAME).replaceAll('`', "'")}\``;

function toolsOf({ tools, refetchedTokens }: Evidence): string | undefined {
  const sorted = [...(tools ?? [])].sort(([, a], [, b]) => b - a);
  const named = sorted.slice(0, MAX_TOOLS).map(([tool, count]) => `${quoted(tool)} (${formatCount(count, 'time')})`);
  const more = sorted.length > MAX_TOOLS && `and ${formatNumber(sorted.length - MAX_TOOLS)} more`;
  return spaced(
    named.length > 0 && `${named.length > 1 ? 'The tools were' : 'The tool was'} ${join([...named, more])}.`,
    !!refetchedTokens && `About ${tokens(refetchedTokens)} came back.`,
  );
}

function overflowOf({ overflow }: Evidence, subject: string): string | undefined {
  const { tokens: size, limit } = overflow ?? {};
  return spaced(!!size && `${subject} had ${tokens(size)}.`, !!limit && `The model takes ${tokens(limit)}.`);
}

function wasteOf({ uncachedTokens, uncachedCost }: Evidence): string | false {
  const cost = !!uncachedCost && `which cost about ${formatMoney(uncachedCost)} more`;
  return !!uncachedTokens && `${join([`~${tokens(uncachedTokens)} missed the cache`, cost])}.`;
}

/** The meaning is the same for all. The remedy opens with what the input shows, and ends with the framework's setting. */
export function fittedAdvice({ kind, name, count, evidence = {} }: Occurrence): Advice | undefined {
  const advice = adviceFor(kind, name);
  if (!advice || kind === 'failure') return advice;
  const subject = count === 1 ? 'It' : 'One';
  const example = evidence.compaction && exampleOf(name, evidence.compaction);
  // An SDK's limit has no say in a cut that the app made itself.
  const isAppsOwn = evidence.compaction?.inferred && SETTINGS.get(name) === LIMIT;
  const settings = Object.entries((!isAppsOwn && SETTINGS.get(name)) || {});
  // The archive is the user's own, whoever made the agent.
  const isOfArchive = name === 'archive_failed' || name === 'archive_read';
  const agents = isOfArchive ? [] : [...(evidence.frameworks ?? [])].map(agentOf);
  const remedy = [
    example && `${subject} ${example}.`,
    toolsOf(evidence),
    overflowOf(evidence, subject),
    wasteOf(evidence),
    (agents.length === 0 || agents.includes(undefined)) && advice.remedy,
    ...new Set(agents.map((agent) => agent && remedyWith(agent, name))),
    ...settings.map(([framework, words]) => evidence.frameworks?.has(framework) && words),
  ];
  return { meaning: advice.meaning, remedy: join(remedy, ' ') };
}
