import { parseJson } from '../../base/json.js';
import { type Fields, fieldsOf, stringOf } from '../../base/values.js';
import type { ModelReply, ModelRequest } from '../../model/observation.js';
import type { Edit, EditsMade } from '../provider-edits.js';

export type ReplyEnding = NonNullable<ModelReply['ending']>;

export type WireRequest = Pick<
  ModelRequest,
  'model' | 'history' | 'instructions' | 'summary' | 'follows' | 'conversation' | 'tools' | 'api'
> & {
  /** What it lets the provider do to its context. */
  readonly edits?: readonly Edit[] | undefined;
};

/** `failed` where the provider put an error in place of the reply. `undefined` for what is not of this API. */
export type Outcome = ModelReply | 'failed' | undefined;

/** Puts a reply together from parsed events. It copies what it changes, since the host may be handed the same events. */
export interface StreamAssembler {
  /** Returns whether the reply is now whole. */
  add(event: Fields): boolean;
  /** As much as the events have told so far. */
  outcome(): Outcome;
  edits?(): EditsMade;
}

/** The optional members are those of an API whose provider may compact inside a reply. */
export interface ReplyFormat {
  readReply(body: Fields): Outcome;
  assembler(): StreamAssembler;
  editsIn?(body: Fields): EditsMade;
  /** Whether this event tells all that the stream ever will of a summary. */
  completesSummary?(event: Fields): boolean;
}

/** One model API, read from parsed bodies and events. */
export interface WireFormat extends ReplyFormat {
  /** Matches the path of a URL that calls a model. Its first group, if any, is the model's name. */
  readonly path: RegExp;
  /** The field of a request that holds the history. */
  readonly listField: string;
  /** The header that names the model, if nothing else does. */
  readonly modelHeader?: string;
  /** Its stream is one JSON object after another, and a whole reply is one of those. */
  readonly hasJsonLines?: boolean;
  /** `undefined` for a body of another shape. */
  readRequest(body: Fields): WireRequest | undefined;
  editsAllowedIn?(request: Fields): Edit[];
}

/** The assembler of an API whose events can be put in the words of another's. */
export const translating = (format: ReplyFormat, translate: (event: Fields) => Fields) => (): StreamAssembler => {
  const assembler = format.assembler();
  return { add: (event) => assembler.add(translate(event)), outcome: () => assembler.outcome() };
};

/** For an API whose whole reply has the shape of one event. */
export const replyByEvents =
  (assemblerOf: () => StreamAssembler) =>
  (body: Fields): Outcome => {
    const assembler = assemblerOf();
    assembler.add(body);
    return assembler.outcome();
  };

/** The names of those tools that have one. A tool that the provider runs is known by its type. */
export const toolNames = (tools: readonly unknown[]): string[] =>
  tools.map(fieldsOf).flatMap(({ name, type }) => stringOf(name ?? type) ?? []);

/** A tool's streamed input. A reply that runs out of tokens cuts it short. */
export const toolInput = (json: string): unknown => parseJson(json) ?? json;
