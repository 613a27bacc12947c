import type { CompactionFacts, Item } from '../../src/observer/index.js';

/** Where it gets no summary, the middleware stores a stock sentence as one. */
export function factsInSummary(summary: Item | undefined): CompactionFacts {
  const text = summary?.parts.at(-1)?.text ?? '';
  // Nothing fitted into `trimTokensToSummarize`, so the summariser was never called.
  if (text === 'Previous conversation was too long to summarize.') return { summarizerInput: '' };
  return { summarizerFailed: text.startsWith('Error generating summary: ') };
}
