// What `tune --json` prints. Money is in US dollars, and unknown is absent.

export interface Figures {
  /** Absent where no model has a price. */
  cost?: number;
  compactions: number;
  /** The largest request. */
  peakTokens: number;
}

export interface Option extends Figures {
  /** `present` is whatever the agent did. `clear` keeps the last three tool results. `window` drops the oldest messages. */
  policy: 'present' | 'summarize' | 'clear' | 'window';
  /** In the app's own count where it reported its threshold, and else in the provider's. */
  tokenThreshold?: number;
  /** The part of `cost` that is for summarisers whose usage was not reported. */
  estimatedCost?: number;
  /** The user's messages that pass through two summaries or more, and those that go with none. */
  userMessagesSummarizedTwice: number;
  userMessagesDropped: number;
  /** Neither the threshold nor any request is too large for the model's window, as far as that is known. */
  fits: boolean;
  /** It summarises every few calls. Such an option is never recommended. */
  thrashes: boolean;
}

/** `saves` is against the present policy. `setting` says where to set it, with names in backticks. */
export type Choice = Option & { saves: number; setting?: string };

export interface Tuning {
  /** A value of `gen_ai.compaction.framework`. */
  framework?: string;
  /** That of most calls. */
  model?: string;
  calls: number;
  /** Left out: they have no usage, or their model has no price though others have. */
  callsLeftOut: number;
  userMessages: number;
  /** From the usage that was reported. */
  actual: Figures;
  replayed: Option;
  options: Option[];
  /** `keep`: no option is clearly better than the present policy. `unlike`: the replay of that is far from the bill. */
  verdict: 'change' | 'keep' | 'too_thin' | 'no_price' | 'unlike';
  /** With `change` or `keep`. */
  recommended?: Choice;
  /** The option that loses least, where it loses clearly less than the recommended one. */
  safest?: Choice;
  assumptions: string[];
}

export interface Tunings extends Tuning {
  version: 1;
  /** Where the recording has several agents, each by itself. The rest is then of them all, under one policy. */
  agents?: Tuning[];
}

export const lossOf = (option: Option): number => option.userMessagesSummarizedTwice + option.userMessagesDropped;

/** Where no model has a price, all cost the same. */
export const billOf = ({ cost = 0 }: Figures): number => cost;
