import { claudeAgentSdk } from '../../instrumentations/claude-agent-sdk/index.js';
import { adapters as portable } from '../../instrumentations/index.js';
import type { Adapter } from '../observer/adapter.js';
import { claudeRuntime } from './claude-runtime.js';
import { ENV_PROXY_PORTS } from './proxied.js';

/** All of them, with those that need something of Node. Behind a proxy, the Claude Agent SDK's requests are seen there. */
export const adapters: readonly Adapter[] = process.env[ENV_PROXY_PORTS]
  ? portable
  : [...portable, claudeAgentSdk(claudeRuntime)];
