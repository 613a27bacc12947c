// Events that only a recording holds. They answer what spans cannot for one conversation, and are too many to export.

/** A "not yet", with the conversation's id and the attributes that `evaluations` has. */
export const EVENT_DECLINED = 'otel_compaction.declined';

/**
 * One answered model call that is no summariser's. It has upstream's attributes for the conversation, the response
 * model, usage and `gen_ai.conversation.compacted`, and the id of the compaction on whose context it ran.
 */
export const EVENT_MODEL_CALL = 'otel_compaction.model_call';

/** One answered call of an announced summariser. It has no attributes: the compaction's span has its cost. */
export const EVENT_SUMMARIZER_CALL = 'otel_compaction.summarizer_call';

/** On the first two and on a recording's spans: a short hash of the app and the user, since users may share a session id. */
export const ATTR_OWNER = 'otel_compaction.owner';

/** On a model call, before an item type: the tokens that its request holds of that type, by our own count. */
export const ATTR_PREFIX_CONTEXT_TOKENS = 'otel_compaction.context_tokens.';

/** On a model call: its process had the option `state`. */
export const ATTR_SHARED_STATE = 'otel_compaction.shared_state';

/** On a model call: an id that the calls of one history share. Before 0.4, only where it names no conversation. */
export const ATTR_HISTORY = 'otel_compaction.history';

/** On a model call: the host that it went to, or a transcript's name for it. */
export const ATTR_PROVIDER = 'otel_compaction.provider';

/** On a model call: the input tokens that were written to the prompt cache, and those of them that last an hour. */
export const ATTR_CACHE_WRITE_TOKENS = 'otel_compaction.cache_write_tokens';
export const ATTR_HOUR_CACHE_WRITE_TOKENS = 'otel_compaction.hour_cache_write_tokens';

/** On a model call, of what its request has after the last reply or summary: the tokens, by our own count, and the user's messages. */
export const ATTR_ADDED_TOKENS = 'otel_compaction.added.tokens';
export const ATTR_ADDED_USER_MESSAGES = 'otel_compaction.added.user_messages';

/** Two lists of one length: the tool and the tokens of each result among that. An unknown tool is an empty name. */
export const ATTR_ADDED_RESULT_TOOLS = 'otel_compaction.added.result_tools';
export const ATTR_ADDED_RESULT_TOKENS = 'otel_compaction.added.result_tokens';
