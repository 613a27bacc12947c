import { type Fields, fieldsOf, stringOf } from '../../src/observer/index.js';
import { isCompaction } from './read-request.js';

/** Puts a message together from a stream's events. It copies what it keeps, since the SDK's helpers edit the events. */
export class StreamedMessage {
  readonly #keepsText: boolean;
  readonly #content: Fields[] = [];
  #opening: Fields = {};
  #closing: Fields = {};
  #open: Record<string, unknown> | undefined;
  #toolInput = '';

  /** Without `keepsText`, only tool calls and summaries are kept whole, and any other block is just its type. */
  constructor(keepsText: boolean) {
    this.#keepsText = keepsText;
  }

  /** Its finished blocks, and its usage only once that is final: a stream may open with the summariser's. */
  get message(): Fields {
    return { id: this.#opening.id, model: this.#opening.model, content: this.#content, ...this.#closing };
  }

  get isCompacting(): boolean {
    return isCompaction(this.#open);
  }

  add(event: Fields): void {
    if (event.type === 'message_start') {
      const { id, model, usage } = fieldsOf(event.message);
      this.#opening = { id, model, usage: { ...fieldsOf(usage) } };
    } else if (event.type === 'content_block_start') {
      const block = fieldsOf(event.content_block);
      this.#open = this.#keeps(block) ? { ...block } : { type: block.type };
      this.#toolInput = '';
    } else if (event.type === 'content_block_delta') this.#extend(fieldsOf(event.delta));
    else if (event.type === 'content_block_stop') this.#finishBlock();
    else if (event.type === 'message_delta') {
      // A count that is null here still has its opening value.
      const counts = Object.entries(fieldsOf(event.usage)).filter(([, count]) => count !== null);
      this.#closing = {
        stop_reason: fieldsOf(event.delta).stop_reason,
        context_management: event.context_management,
        usage: { ...fieldsOf(this.#opening.usage), ...Object.fromEntries(counts) },
      };
    }
  }

  #keeps(block: Fields): boolean {
    return this.#keepsText || isCompaction(block) || String(block.type).endsWith('tool_use');
  }

  #extend({ type, ...delta }: Fields): void {
    const block = this.#open;
    if (!block || !this.#keeps(block)) return;
    if (type === 'text_delta') block.text = `${block.text ?? ''}${delta.text}`;
    else if (type === 'thinking_delta') block.thinking = `${block.thinking ?? ''}${delta.thinking}`;
    else if (type === 'input_json_delta') this.#toolInput += stringOf(delta.partial_json) ?? '';
    else if (type === 'compaction_delta') {
      // It carries the whole summary, so the block is finished even if the host reads no further.
      Object.assign(block, delta);
      this.#finishBlock();
    }
  }

  #finishBlock(): void {
    if (!this.#open) return;
    this.#content.push(this.#toolInput ? { ...this.#open, input: parsed(this.#toolInput) } : this.#open);
    this.#open = undefined;
  }
}

/** A reply that runs out of tokens cuts a tool's input short. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
