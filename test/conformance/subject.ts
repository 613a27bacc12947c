import type { CompactionInstrumentationConfig } from '../../src/node/index.js';

/** What the conformance suite asks one conversation to be. */
export interface Script {
  /** `manuallyInstrument`, or the identity for the run without us. Pass every SDK module through it. */
  instrument: <Module extends object>(module: Module) => Module;
  /** Differs between conversations that run at once. The same script must give the same transcript. */
  conversationId: string;
  /** 0 to 4. A greater size must give the first compaction a greater `items_before`. */
  size: number;
  /** Plant it in a user message, in tool arguments, in the summary, and in the provider's error. */
  secret: string;
  /** The summariser, or whatever else does the compacting, fails with an error that quotes the secret. */
  failing: boolean;
}

export interface Transcript {
  /** All that the host can see: requests as received, stored history, results, errors. Random ids and times masked. */
  hostView: unknown;
  /**
   * For each applied compaction, in order: the number of items in the request that the scripted model received next,
   * less those added since. Counted from that request alone, with none of the product's code.
   */
  itemsSentAfter: number[];
}

/** One way in which one real SDK compacts. */
export interface Subject {
  name: string;
  /** Options without which it is not reported. */
  config?: CompactionInstrumentationConfig;
  /** The SDK shows no items: `tokens_before` and `tokens_after` stand in wherever the suite speaks of their number. */
  countsTokensOnly?: boolean;
  /** Attributes of every applied span, written out. */
  expected: Record<string, unknown>;
  /** False where nothing can fail, such as plain truncation. */
  canFail: boolean;
  /** Runs an agent with tool calls until it has compacted, and for one model call more. Fifty may run at once. */
  converse(script: Script): Promise<Transcript>;
}
