import { claudeAgentSdk } from '../../instrumentations/claude-agent-sdk/index.js';
import { adapters as portable } from '../../instrumentations/index.js';
import type { Adapter } from '../observer/adapter.js';
import { claudeRuntime } from './claude-runtime.js';

/** All of them, with those that need something of Node. */
export const adapters: readonly Adapter[] = [...portable, claudeAgentSdk(claudeRuntime)];
