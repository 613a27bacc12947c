import type { ModelReply } from '../model/observation.js';

const ENDINGS = new Map<unknown, ModelReply['ending']>([
  ['stop', 'complete'],
  ['end_turn', 'complete'],
  ['stop_sequence', 'complete'],
  ['length', 'length'],
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['content_filter', 'filtered'],
  ['content-filter', 'filtered'],
  ['refusal', 'filtered'],
  ['tool_calls', 'tool_call'],
  ['tool-calls', 'tool_call'],
  ['function_call', 'tool_call'],
  ['tool_use', 'tool_call'],
]);

/** Why a model stopped, in the words of Chat Completions, Anthropic or `ai`. */
export const readEnding = (reason: unknown): ModelReply['ending'] => ENDINGS.get(reason);
