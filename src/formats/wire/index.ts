import { anthropicMessages } from './anthropic-messages.js';
import { bedrockConverse } from './bedrock-converse.js';
import { chatCompletions } from './chat-completions.js';
import { cohere } from './cohere.js';
import { gateway } from './gateway.js';
import { gemini } from './gemini.js';
import { interactions } from './interactions.js';
import { ollama } from './ollama.js';
import { responses } from './responses.js';
import type { WireFormat } from './wire-format.js';

export type * from './wire-format.js';
export { anthropicMessages, bedrockConverse, chatCompletions, gemini, responses };

const FORMATS = [
  chatCompletions,
  responses,
  anthropicMessages,
  gemini,
  bedrockConverse,
  gateway,
  ollama,
  cohere,
  interactions,
];
const HOST = /^(?:\w+:)?\/\/(?:[^/]*@)?([^/]+?)(?::\d+)?\//;
const COMPACT = /\/responses\/compact\/?$/;

export interface Endpoint {
  readonly format: WireFormat;
  /** Where the path or a header names it. */
  readonly model: string | undefined;
  /** The host that it is sent to, which prices go by. */
  readonly provider?: string | undefined;
  /** It calls no model, and gives back the history compacted. */
  readonly compacts?: boolean;
}

/** Gives a request's header, by its name in lower case. */
export type HeaderReader = (name: string) => string | undefined;

/** The model API that a URL calls, on any host and under any prefix. */
export function endpointOf(url: string, header?: HeaderReader): Endpoint | undefined {
  const end = url.search(/[?#]/);
  const path = end < 0 ? url : url.slice(0, end);
  if (COMPACT.test(path)) return { format: responses, model: undefined, compacts: true };
  for (const format of FORMATS) {
    const match = format.path.exec(path);
    if (!match) continue;
    const model = format.modelHeader ? header?.(format.modelHeader) : match[1] && unescaped(match[1]);
    return { format, model, provider: HOST.exec(path)?.[1] };
  }
  return undefined;
}

function unescaped(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
