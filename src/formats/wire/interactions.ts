// Gemini's Interactions API. A request has the whole history as steps, or follows an interaction that the server holds.

import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../../base/values.js';
import type { Item } from '../../model/item.js';
import { historyOf } from '../history.js';
import { reasoningPart, resultOfOutput, toolCall } from '../parts.js';
import { readContent } from '../read-content.js';
import { readItem } from '../read-item.js';
import { readUsage } from '../read-usage.js';
import {
  type Outcome,
  type ReplyEnding,
  type StreamAssembler,
  toolInput,
  toolNames,
  type WireFormat,
} from './wire-format.js';

const ROLES = new Map<unknown, Item['role']>([
  ['user_input', 'user'],
  ['model_output', 'assistant'],
  ['system_input', 'instruction'],
]);
const ENDINGS = new Map<unknown, ReplyEnding>([
  ['completed', 'complete'],
  ['requires_action', 'tool_call'],
  ['incomplete', 'length'],
]);
const CONTENT = /^(?:text|image|audio|document|video)$/;

export const interactions: WireFormat = {
  path: /\/interactions\/?$/,
  listField: 'input',

  readRequest({ model, agent, input, previous_interaction_id: previous, system_instruction: instructions, tools }) {
    if (!(model ?? agent) || !input) return undefined;
    const follows = stringOf(previous) || undefined;
    const areSteps = Array.isArray(input) && !CONTENT.test(String(fieldsOf(input.at(-1)).type));
    const steps = areSteps ? input : [{ type: 'user_input', content: input }];
    const history = follows ? undefined : historyOf(steps, readStep);
    return { model: stringOf(model), follows, history, instructions, tools: toolNames(listOf(tools)) };
  },

  readReply,
  assembler: () => new StreamedInteraction(),
};

/** The tools that Google runs have steps of the same form as a function's. */
function readStep(source: unknown): Item | undefined {
  const step = fieldsOf(source);
  const [type, role] = [String(step.type), ROLES.get(step.type)];
  if (role) return { role, parts: readContent(step.content), source };
  if (type.endsWith('_call'))
    return { role: 'assistant', parts: [toolCall(step.id, step.name ?? type, step.arguments)], source };
  if (type.endsWith('_result'))
    return { role: 'tool', parts: [resultOfOutput(step.call_id, step.name, step.result, readContent)], source };
  if (type !== 'thought') return readItem(source);
  const summary = readContent(step.summary).map(({ text }) => text);
  return { role: 'assistant', parts: [reasoningPart(summary.join(''), step.signature)], source };
}

function readReply({ id, model, status, steps, usage, error }: Fields): Outcome {
  if (error || status === 'failed') return 'failed';
  if (!Array.isArray(steps)) return undefined;
  const counts = fieldsOf(usage);
  return {
    model: stringOf(model),
    handle: stringOf(id),
    usage: readUsage({
      inputTokens: counts.total_input_tokens,
      outputTokens: counts.total_output_tokens,
      thoughtsTokenCount: counts.total_thought_tokens,
      cacheReadTokens: counts.total_cached_tokens,
    }),
    // A reply may begin with the input that it answers.
    output: historyOf(steps.slice(steps.findLastIndex((step) => fieldsOf(step).type === 'user_input') + 1), readStep),
    ending: ENDINGS.get(status),
  };
}

class StreamedInteraction implements StreamAssembler {
  readonly #steps = new Map<unknown, { fields: Fields; text: string }>();
  #interaction: Fields | undefined;

  add({ event_type: type, index, step, delta, interaction, error }: Fields): boolean {
    const open = this.#steps.get(index);
    if (isFields(step)) this.#steps.set(index, { fields: step, text: '' });
    else if (isFields(interaction) || error)
      this.#interaction = { ...this.#interaction, ...fieldsOf(interaction), error };
    else if (open && isFields(delta)) {
      const { type: _, text, arguments: input, content, ...rest } = delta;
      const added = stringOf(text ?? input ?? fieldsOf(content).text);
      if (added === undefined)
        open.fields = { ...open.fields, ...rest, ...(input !== undefined && { arguments: input }) };
      else open.text += added;
    }
    return type === 'interaction.completed' || Boolean(error);
  }

  outcome(): Outcome {
    const steps = [...this.#steps.values()].map(({ fields, text }) => {
      if (text === '') return fields;
      if (String(fields.type).endsWith('_call')) return { ...fields, arguments: toolInput(text) };
      const field = fields.type === 'thought' ? 'summary' : 'content';
      return { ...fields, [field]: [...listOf(fields[field]), { type: 'text', text }] };
    });
    return this.#interaction && readReply(steps.length > 0 ? { ...this.#interaction, steps } : this.#interaction);
  }
}
