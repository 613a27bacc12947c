import type { ContextWindowCompressionConfig, LiveServerMessage } from '@google/genai';
import { numberOf } from '../../src/observer/index.js';

/** The server's default target is 40% of the model's window, and the smallest Live window is 32,000 tokens. */
const LOWEST_DEFAULT_TARGET = 12_800;
/** A count wobbles, as when speech is kept as text. A compression takes more: by default, half. */
const LEAST_DROP = 0.1;

/** The configuration gives its numbers as strings. */
function positive(value: unknown): number | undefined {
  const number = numberOf(Number(value));
  return number !== undefined && number > 0 ? number : undefined;
}

/** Follows the size of one connection's context, and tells which drops only a compression explains. */
export class SlidingWindow {
  readonly triggerTokens: number | undefined;
  readonly #targetTokens: number;
  #size: number | undefined;
  #turn = { usedTools: false, wasInterrupted: false, isOver: false };

  constructor({ triggerTokens, slidingWindow }: ContextWindowCompressionConfig) {
    this.triggerTokens = positive(triggerTokens);
    this.#targetTokens =
      positive(slidingWindow?.targetTokens) ?? (this.triggerTokens ? this.triggerTokens / 2 : LOWEST_DEFAULT_TARGET);
  }

  /** The sizes either side, if this message shows a compression. */
  read(message: LiveServerMessage): { before: number; after: number } | undefined {
    this.#followTurn(message);
    const count = positive(message.usageMetadata?.promptTokenCount);
    // A turn that was cut short may be counted only in part.
    if (count === undefined || this.#turn.wasInterrupted) return undefined;

    const before = this.#size;
    const isCompressed = before !== undefined && this.#isCompression(before, count);
    // A turn with tools may count its prompt once for each pass, so the fall after it would mean nothing.
    if (!this.#turn.usedTools) this.#size = count;
    else if (isCompressed) this.#size = undefined;
    return isCompressed ? { before, after: count } : undefined;
  }

  /** `before` need not reach the trigger, since the input that crossed it was never counted. */
  #isCompression(before: number, after: number): boolean {
    const isWithinLimit = after <= (this.triggerTokens ?? after);
    return before > this.#targetTokens && isWithinLimit && after <= before * (1 - LEAST_DROP);
  }

  /** A turn's count may come after its end, so a turn lasts until the model acts again. */
  #followTurn({ serverContent: content, toolCall, usageMetadata }: LiveServerMessage): void {
    if (this.#turn.isOver && (content?.modelTurn || toolCall)) {
      this.#turn = { usedTools: false, wasInterrupted: false, isOver: false };
    }
    const ranCode = content?.modelTurn?.parts?.some((part) => part.executableCode);
    const searched = content?.groundingMetadata?.webSearchQueries?.length;
    this.#turn.usedTools ||= Boolean(toolCall || ranCode || searched || usageMetadata?.toolUsePromptTokenCount);
    this.#turn.wasInterrupted ||= Boolean(content?.interrupted);
    this.#turn.isOver ||= Boolean(content?.turnComplete);
  }
}
