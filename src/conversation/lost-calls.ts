import type { LostCalls, PartDigest } from '../model/manifest.js';

const MAX_CALLS = 256;

export interface Miss {
  readonly compactionId: string;
  readonly toolName: string | undefined;
}

type ToolPart = Pick<PartDigest, 'kind' | 'callId' | 'opening'>;

/** `gone` was lost before this compaction. */
export type ResultFate = 'kept' | 'lost' | 'gone';

/** Each call with the index of its result, in order. */
function answeredCalls(parts: readonly ToolPart[]): { call: ToolPart; result: number }[] {
  const waiting = new Map<number, ToolPart[]>();
  return parts.flatMap((part, result) => {
    if (part.kind === 'call') waiting.get(part.callId)?.push(part) ?? waiting.set(part.callId, [part]);
    const call = part.kind === 'result' ? waiting.get(part.callId)?.shift() : undefined;
    return call ? [{ call, result }] : [];
  });
}

/** Notes the calls whose results one compaction took from these parts. */
export function withLostCalls(
  known: LostCalls,
  compactionId: string,
  before: readonly ToolPart[],
  fateOf: (index: number) => ResultFate,
): LostCalls {
  const lost = new Map(known.lost.map((each) => [each.call, each]));
  const polled = new Set(known.polled);
  const answered = new Set<number>();
  const stillAnswered = new Set<number>();
  for (const { call: part, result } of answeredCalls(before).slice(-2 * MAX_CALLS)) {
    const fate = fateOf(result);
    const call = fate === 'gone' && answered.size === 0 ? 0 : part.opening;
    if (call === 0) continue;
    if (answered.has(call)) polled.add(call);
    if (fate === 'gone') continue;
    answered.add(call);
    lost.delete(call);
    if (fate === 'kept') stillAnswered.add(call);
    else lost.set(call, { call, compactionId });
  }
  return {
    lost: [...lost.values()].filter(({ call }) => !polled.has(call) && !stillAnswered.has(call)).slice(-MAX_CALLS),
    polled: [...polled].slice(-MAX_CALLS),
  };
}

/** The misses among the calls that the model has just made with `context` before it. */
export function missesIn(
  known: LostCalls,
  context: readonly PartDigest[],
  calls: readonly { readonly opening: number; readonly toolName: string | undefined }[],
): { misses: Miss[]; lostCalls: LostCalls } {
  let { lost } = known;
  const misses = calls.flatMap(({ opening, toolName }) => {
    const found = lost.find(({ call }) => call === opening);
    if (!found) return [];
    // Its result is in the context again from now on, so one loss is one miss.
    lost = lost.filter((each) => each !== found);
    const isBack = answeredCalls(context).some(
      ({ call, result }) => call.opening === opening && !context[result]?.isShortened,
    );
    return isBack ? [] : [{ compactionId: found.compactionId, toolName }];
  });
  return { misses, lostCalls: lost === known.lost ? known : { ...known, lost } };
}

/** The compaction never took effect. */
export const withoutCallsOf = (known: LostCalls, compactionId: string): LostCalls => ({
  ...known,
  lost: known.lost.filter((each) => each.compactionId !== compactionId),
});
