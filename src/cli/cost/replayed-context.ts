// A context in a replay: the sizes of what it holds, oldest first.

interface Piece {
  tokens: number;
  userMessages: number;
  /** A tool's result that has not been cleared. */
  isResult: boolean;
}

/** What stands in the place of a cleared result. */
const PLACEHOLDER_TOKENS = 8;

export class ReplayedContext {
  readonly #base: number;
  #pieces: Piece[] = [];
  /** The first piece that is still there, and the first that may be a result. */
  #head = 0;
  #uncleared = 0;
  /** The user's messages that have been through one summary, and no more. */
  #summarizedOnce = 0;
  size: number;
  summarizedTwice = 0;
  dropped = 0;

  constructor(base: number) {
    this.#base = this.size = base;
  }

  get history(): number {
    return this.size - this.#base;
  }

  /** `tokens` includes the `results`. */
  add(tokens: number, userMessages = 0, results: readonly number[] = []): void {
    const inResults = results.reduce((sum, each) => sum + each, 0);
    const share = Math.min(1, tokens / inResults);
    this.#pieces.push({ tokens: Math.max(0, tokens - inResults), userMessages, isResult: false });
    for (const each of results) this.#pieces.push({ tokens: each * share, userMessages: 0, isResult: true });
    this.size += tokens;
  }

  /** As an edit does, or a provider that leaves out old reasoning. */
  takeBack(tokens: number): void {
    let left = tokens;
    for (let at = this.#pieces.length - 1; at >= this.#head && left > 0; at--) left -= this.#shorten(at, left);
  }

  summarize(left: number, keptUserMessages: number): void {
    const held = this.#pieces.slice(this.#head).reduce((sum, { userMessages }) => sum + userMessages, 0);
    const kept = Math.min(held, keptUserMessages);
    this.summarizedTwice += this.#summarizedOnce;
    this.#summarizedOnce = held - kept;
    [this.#pieces, this.#head, this.#uncleared, this.size] = [[], 0, 0, this.#base];
    this.add(left, kept);
  }

  /** Clears the oldest results but the last `kept`, up to `most` tokens. Gives how much of the start is as it was. */
  clear(kept: number, most = Infinity): number {
    let [intact, after, left] = [Infinity, 0, most];
    const from = Math.max(this.#head, this.#uncleared);
    const recent = this.#pieces.slice(from);
    let clearable = recent.filter(({ isResult }) => isResult).length - kept;
    for (const piece of recent) after += piece.tokens;
    for (const [at, piece] of recent.entries()) {
      if (piece.isResult && (clearable-- <= 0 || left <= 0)) break;
      const { tokens, isResult } = piece;
      if (isResult && tokens > PLACEHOLDER_TOKENS) {
        intact = Math.min(intact, this.size - after);
        left -= this.#shorten(from + at, Math.min(left, tokens - PLACEHOLDER_TOKENS));
      }
      after -= tokens;
      // The rest of it is for the next time.
      if (isResult && piece.tokens > PLACEHOLDER_TOKENS + 1) break;
      piece.isResult = false;
      this.#uncleared = from + at + 1;
    }
    return intact;
  }

  /** Drops the oldest pieces until it is no larger than `size`, or only the newest is left. */
  slide(size: number): void {
    for (; this.size > size && this.#head < this.#pieces.length - 1; this.#head++) {
      this.dropped += this.#pieces[this.#head]?.userMessages ?? 0;
      this.#shorten(this.#head, Infinity);
    }
  }

  /** Makes a cut that was really made: it takes just so many tokens, and so many of the user's messages, from the start. */
  cut(tokens: number, userMessages: number): void {
    let [tokensLeft, messagesLeft] = [tokens, userMessages];
    this.dropped += userMessages;
    for (let at = this.#head; at < this.#pieces.length && (tokensLeft > 0 || messagesLeft > 0); at++) {
      const piece = this.#pieces[at] as Piece;
      const messages = Math.min(messagesLeft, piece.userMessages);
      piece.userMessages -= messages;
      messagesLeft -= messages;
      tokensLeft -= this.#shorten(at, tokensLeft);
      if (at === this.#head && piece.tokens === 0 && piece.userMessages === 0) this.#head++;
    }
  }

  #shorten(at: number, most: number): number {
    const piece = this.#pieces[at] as Piece;
    const tokens = Math.min(most, piece.tokens);
    piece.tokens -= tokens;
    this.size -= tokens;
    return tokens;
  }
}
