// The coding agents that people run without owning their code, and what each lets its user change.

import type { PastCompaction } from '../node/facts/past-compaction.js';

export interface Agent {
  readonly name: string;
  /** It is read at the project's root, and sent again after each compaction. */
  readonly instructionsFile: string;
  /** What sets when it compacts. */
  readonly limit: string;
  /** What to set so that it compacts at so many tokens. Some settings go by the model's window. */
  setTo(tokens: number, window: number | undefined): string;
  /** No setting makes it compact sooner. */
  readonly lowestThreshold?: number;
  /** The share of the history that stays beside a summary. */
  readonly keptShare?: number;
  /** How its system prompt names it. */
  readonly signature: RegExp;
}

/** It compacts this far below its window, for the reply and the summary. */
const CLAUDE_RESERVE = 33_000;
const CLAUDE_LIMIT = {
  limit: 'the variable `CLAUDE_CODE_AUTO_COMPACT_WINDOW`',
  setTo: (tokens: number): string => `${tokens + CLAUDE_RESERVE}, since it compacts ${CLAUDE_RESERVE} below that`,
  lowestThreshold: 100_000 - CLAUDE_RESERVE,
};
const GEMINI_WINDOW = 2 ** 20;

const shareOf = (tokens: number, window: number | undefined): string =>
  window === undefined ? `${tokens} divided by the model's window` : (tokens / window).toPrecision(2);

/** By `gen_ai.compaction.framework`. */
const AGENTS = new Map<string | undefined, Agent>(
  Object.entries({
    claude_code: {
      name: 'Claude Code',
      instructionsFile: 'CLAUDE.md',
      ...CLAUDE_LIMIT,
      signature: /^You are Claude Code\b/m,
    },
    claude_agent_sdk: {
      name: 'the Claude Agent SDK',
      instructionsFile: 'CLAUDE.md (or the option `systemPrompt`)',
      ...CLAUDE_LIMIT,
      signature: /^You are a Claude agent, built on Anthropic's Claude Agent SDK/m,
    },
    pi: {
      name: 'pi',
      instructionsFile: 'AGENTS.md',
      limit: '`compaction.reserveTokens` in its settings.json',
      setTo: (tokens, window) => (window === undefined ? `the model's window less ${tokens}` : String(window - tokens)),
      signature: /^You are .* inside pi, a coding agent/m,
    },
    codex: {
      name: 'Codex',
      instructionsFile: 'AGENTS.md',
      limit: '`model_auto_compact_token_limit` in its config.toml',
      setTo: (tokens) => String(tokens),
      signature: /^You are (?:Codex\b|.* running in the Codex CLI)/m,
    },
    gemini_cli: {
      name: 'Gemini CLI',
      instructionsFile: 'GEMINI.md',
      limit: '`model.compressionThreshold` in its settings.json',
      setTo: (tokens) => shareOf(tokens, GEMINI_WINDOW),
      keptShare: 0.3,
      signature: /^You are Gemini CLI\b/m,
    },
    qwen_code: {
      name: 'Qwen Code',
      instructionsFile: 'QWEN.md',
      limit: '`context.autoCompactThreshold` in its settings.json',
      setTo: shareOf,
      signature: /^You are Qwen Code\b/m,
    },
    copilot_cli: {
      name: 'Copilot CLI',
      instructionsFile: '.github/copilot-instructions.md',
      limit: 'the variable `COPILOT_BACKGROUND_COMPACTION_THRESHOLD`',
      setTo: (tokens) => `${tokens} divided by the model's prompt limit`,
      signature: /^You are the GitHub Copilot CLI\b/m,
    },
    opencode: {
      name: 'opencode',
      instructionsFile: 'AGENTS.md',
      limit: "the model's `limit.input` in opencode.json, less `compaction.reserved`",
      setTo: (tokens) => String(tokens),
      signature: /^You are opencode\b/im,
    },
  }),
);

/** A prompt names its agent within this many characters. */
const SIGNATURE_REACH = 500;

export const agentOf = (framework: string | undefined): Agent | undefined => AGENTS.get(framework);

/** Its name for a heading, with no article. */
export const labelOfAgent = (framework: string | undefined): string | undefined =>
  agentOf(framework)?.name.replace(/^the /, '');

/** The `framework` of the agent whose conversation it is, if that is one of these. */
export function frameworkIn(compactions: readonly PastCompaction[]): string | undefined {
  const { agent, context = [] } = compactions.at(-1) ?? {};
  const openings = context.flatMap(({ type, text }) => (type === 'instructions' ? text.slice(0, SIGNATURE_REACH) : []));
  return agent ?? [...AGENTS].find(([, { signature }]) => openings.some((text) => signature.test(text)))?.[0];
}

/** How to make `what` outlast a compaction. An agent that we do not know may be the user's own, or someone else's. */
export const howToKeep = (what: string, agent: Agent | undefined): string =>
  agent
    ? `Put ${what} in ${agent.instructionsFile}, which ${agent.name} sends again after each compaction.`
    : `Put ${what} in the agent's instructions, where compaction does not reach: its system prompt, or a file such as AGENTS.md.`;
