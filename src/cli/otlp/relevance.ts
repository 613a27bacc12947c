import type { SignalDefinition } from '../../model/definitions.js';
import { REGISTRY } from '../../model/registry.js';
import {
  ATTR_GEN_AI_CONVERSATION_COMPACTED,
  ATTR_GEN_AI_CONVERSATION_ID,
  ATTR_GEN_AI_OPERATION_NAME,
  ATTR_GEN_AI_OUTPUT_MESSAGES,
  ATTR_GEN_AI_USAGE_INPUT_TOKENS,
} from '../../semconv.js';
import type { Attributes, Named } from './signals.js';

/** What `record` adds for `report`, outside the convention. */
export const RECORDING_NAMESPACE = 'otel_compaction.';

/** On an inference span: the host, which prices go by. */
export const SERVER_ADDRESS = 'server.address';

const USAGE_NAMESPACE = ATTR_GEN_AI_USAGE_INPUT_TOKENS.replace(/\w+$/, '');
const OPERATION = REGISTRY.span.fixedValues?.[ATTR_GEN_AI_OPERATION_NAME];
const ADK_OPERATION = 'compact_events';

const isOperation = ({ name, attributes }: Named, operation: string | undefined): boolean =>
  attributes[ATTR_GEN_AI_OPERATION_NAME] === operation || name.split(' ', 1)[0] === operation;

/** It claims to be the convention's span, by its name or its operation. */
export const isCompactionSpan = (span: Named): boolean => isOperation(span, OPERATION);

/** ADK's own span, which is older than the convention. */
export const isAdkSpan = (span: Named): boolean => isOperation(span, ADK_OPERATION) && !isCompactionSpan(span);

export const eventNamed = (name: string): SignalDefinition | undefined =>
  REGISTRY.events.find((event) => event.name === name);

export const isOurName = (name: string): boolean =>
  name.startsWith(REGISTRY.namespace) || name.startsWith(RECORDING_NAMESPACE);

/** Messages are left out: they are large, and matter only on a compaction's own signals. */
export const isWorthKeeping = (key: string): boolean =>
  key !== ATTR_GEN_AI_OUTPUT_MESSAGES &&
  (isOurName(key) ||
    key === SERVER_ADDRESS ||
    key.startsWith(USAGE_NAMESPACE) ||
    Object.hasOwn(REGISTRY.attributes, key));

export const mentionsCompaction = (attributes: Attributes): boolean =>
  Object.keys(attributes).some(
    (key) => key.startsWith(REGISTRY.namespace) || key === ATTR_GEN_AI_CONVERSATION_COMPACTED,
  );

export const isSizedInference = (attributes: Attributes): boolean =>
  ATTR_GEN_AI_CONVERSATION_ID in attributes && Object.keys(attributes).some((key) => key.startsWith(USAGE_NAMESPACE));

/** Tokens were read from a prompt cache or written to it. Emitters have many names for those counts. */
export const showsCache = (attributes: Attributes): boolean =>
  Object.entries(attributes).some(
    ([key, value]) =>
      key.startsWith(USAGE_NAMESPACE) && /[._]cache/.test(key) && typeof value === 'number' && value > 0,
  );
