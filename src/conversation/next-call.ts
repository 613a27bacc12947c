// What a call shows of the compaction before it.

import { isNoSmaller, uncompactedTokens } from '../analysis/harm/provider-count.js';
import type { LastCompaction, Manifest } from '../model/manifest.js';
import type { TokenUsage } from '../model/observation.js';
import type { CompactionKind } from '../model/record.js';
import type { CompactionWarning } from '../semconv.js';

export interface Verdict {
  readonly warnings: readonly CompactionWarning[];
  readonly kind: CompactionKind | undefined;
  readonly uncompactedTokens?: number | undefined;
  readonly callsServed?: number | undefined;
}

export const verdictOnUndone = ({ kind, callsServed }: LastCompaction): Verdict => ({
  warnings: ['not_applied'],
  kind,
  callsServed: callsServed || undefined,
});

/** `manifest` is of the call's request, and so still has the provider's count from before the compaction. */
export function verdictByCount({ last, counted }: Manifest, id: string, usage: TokenUsage | undefined): Verdict {
  const input = usage?.inputTokens;
  if (last?.id !== id || last.freed === undefined || !counted || !input) return { warnings: [], kind: undefined };
  const warnings = isNoSmaller(input, counted, last.freed) ? (['no_reduction'] as const) : [];
  return { warnings, kind: last.kind, uncompactedTokens: uncompactedTokens(counted) };
}
