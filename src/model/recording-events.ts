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

/** On a model call that names no conversation: an id that the calls of one history share. */
export const ATTR_HISTORY = 'otel_compaction.history';
