import { guard } from '../../base/guard.js';
import type { Pin } from '../../model/config.js';
import { type Item, isEncrypted, isOpaque, isUnread, type Part, summaryText, wholeText } from '../../model/item.js';
import type { CompactionWarning } from '../../semconv.js';
import { type Change, type Loss, strategyOf } from '../accounting/change.js';
import type { Ending } from '../accounting/ending.js';
import type { Findings } from '../accounting/make-record.js';
import { partsOf } from '../digest.js';
import { withoutBase64 } from '../tokens/base64.js';
import { dropsRequest } from './essentials.js';
import { harmToPins, type PinHarm } from './pins.js';
import { firedEarly } from './provider-count.js';
import { isNoSummary, isRefusal, wroteNothing } from './summarizer-reply.js';
import { breaksApproval, breaksToolPair, partsReasoning, storedIdOf, toolPairsIn } from './tool-pairs.js';
import { unsummarizedIn } from './unsummarized.js';
import { verbatimIn } from './verbatim.js';

/** The estimate may be this much too high, so only a size beyond that is surely over a limit. */
const ESTIMATE_MARGIN = 1.2;

export interface Harm {
  readonly warnings: readonly CompactionWarning[];
  readonly itemsUnsummarized: number | undefined;
  readonly pins: PinHarm | undefined;
}

/** What went wrong in one compaction, as far as it is sure: a warning that cries wolf is a bug. */
export function harmOf(ending: Ending, findings: Findings, pins: readonly Pin[]): Harm {
  const { facts, outcome } = ending;
  const { change, summary } = findings;
  // Whether or not the loss is new, a summary that has just been written is.
  const loss = findings.loss ?? (summary && change);
  const lost = loss ? [...loss.removed, ...loss.modified] : [];
  // A transient compaction that only repeats the last one has had its warnings.
  const isNews = outcome === 'applied' && (!loss || lost.length > 0);
  // What was added in a shape that we cannot read may hold anything: a summary, a pin, a call's result.
  const isJudged = isNews && !change?.after.some((item, index) => change.origins[index] === -1 && holdsUnread(item));
  // A filter leaves the same orphan on each request. It is news when a call has just gone.
  const breaksUnsentPair =
    facts.breaksUnsentPair && (!loss || lost.some(({ parts }) => parts.some(({ kind }) => kind === 'tool_call')));
  const isReadable = summary !== undefined && !summary.parts.some(isEncrypted) && !holdsUnread(summary);

  const prompt = facts.summarizerInput;
  const unsummarized =
    isJudged && isReadable && loss && prompt !== undefined
      ? countUnsummarized(loss.removed, prompt, loss === findings.loss)
      : undefined;
  const left = [...(ending.after ?? []), ...(ending.appended ?? [])];
  const instructions = change?.droppedInstructions ?? [];
  const pinHarm =
    isJudged && findings.loss && ending.after && !isOpaque(left)
      ? guard(() => harmToPins(pins, [...lost, ...instructions].map(readPartsOf), left))
      : undefined;
  const isSummarized = outcome === 'applied' && summary !== undefined;

  const raised: Record<Exclude<CompactionWarning, 'archive_failed' | 'not_applied' | 'next_call_refused'>, unknown> = {
    no_reduction: isJudged && hasNotShrunk(findings, change),
    over_threshold: isNews && isOverThreshold(ending, findings),
    empty_summary:
      isJudged && isReadable && (isNoSummary(summaryText(summary)) || wroteNothing(facts, wholeText(summary))),
    summary_truncated: isSummarized && facts.summarizerEnding === 'length',
    summarizer_failed:
      (isJudged && isReadable && isRefusal(summaryText(summary))) ||
      (facts.summarizerEnding === 'filtered' && (isSummarized || !ending.assumesSummarizer)) ||
      (!ending.errorType?.includes('Abort') && (facts.summarizerFailed ?? diedBeforeSummary(ending))),
    unsummarized_content: unsummarized,
    broken_tool_pair:
      isJudged && change && (breaksUnsentPair || breaksPair(findings, change, loss ? lost : change.before)),
    pinned_text_lost: pinHarm?.lost.length,
    instructions_lost: findings.losesInstructions,
    request_lost: isJudged && change && loss && losesRequest(change, loss, ending),
    fired_early: outcome === 'applied' && hasFiredEarly(ending, findings),
    history_lost: outcome === 'failed' && (facts.historyLost || loss?.removed.length),
    stalled: findings.isStalled,
  };
  const warnings = Object.keys(raised).filter((name) => raised[name as keyof typeof raised]) as CompactionWarning[];
  return { warnings, itemsUnsummarized: unsummarized, pins: pinHarm };
}

const holdsUnread = (item: Item): boolean => item.parts.some(isUnread);
const readPartsOf = (item: Item): Item => ({ ...item, parts: item.parts.filter((part) => !isUnread(part)) });

function breaksPair({ toolPairs }: Findings, { before, after }: Change, lost: readonly Item[]): boolean {
  if (breaksToolPair(toolPairs, toolPairsIn(after), lost) || breaksApproval(lost, after)) return true;
  const storedIn = (items: readonly Item[]) =>
    items.flatMap((item) => item.parts.map((part) => storedIdOf({ part, item })));
  if (!storedIn(lost).some(Boolean)) return false;
  const [ids, left] = [storedIn(before), new Set(storedIn(after))];
  const parts = before
    .flatMap((item) => item.parts)
    .map(({ kind }, index) => ({ kind, isStored: ids[index] !== undefined }));
  return partsReasoning(parts, (index) => left.has(ids[index]));
}

function losesRequest(change: Change, { removed }: Loss, { appended = [] }: Ending): boolean {
  // A message that was added may be a summary, or the request in other words.
  if (change.origins.includes(-1) || appended.length > 0 || !removed.some(({ role }) => role === 'user')) return false;
  const [parts, gone] = [partsOf(change.before, true), new Set(removed)];
  const request = parts.findLast(({ kind }) => kind === 'user')?.part.text ?? '';
  return (
    dropsRequest(parts, (index) => gone.has(parts[index]?.item as Item)) &&
    !verbatimIn(change.after.map(wholeText))(request)
  );
}

function hasFiredEarly({ facts }: Ending, { counted, sizes, previousId }: Findings): boolean {
  const { trigger, tokenThreshold, itemThreshold, effect } = facts;
  // A transient trigger counts the whole list, where the provider counted what was left of it.
  // A test of the user's own may have another reason once. If it keeps firing, its limit is not what stops it.
  const mayGoByTokens = trigger === 'token_threshold' || (trigger === 'custom' && previousId !== undefined);
  if (!mayGoByTokens || itemThreshold !== undefined || effect === 'transient') return false;
  return tokenThreshold !== undefined && firedEarly(counted, tokenThreshold, sizes.before);
}

function countUnsummarized(removed: readonly Item[], prompt: string, isNew: boolean): number | undefined {
  const unshown = unsummarizedIn(removed, prompt);
  // A summariser that is not shown the oldest items may have been shown an earlier summary of them.
  if (!isNew && unshown.includes(removed[0] as Item)) return undefined;
  const { length } = unshown;
  // 0 would be an all-clear for items that were not looked for.
  return length === 0 && removed.some(holdsUnread) ? undefined : length;
}

/** Our sizes leave out images, files and reasoning that is encrypted or on a server. Dropping those is a reduction too. */
const isUnsized = (part: Part): boolean =>
  isUnread(part) ||
  part.kind === 'media' ||
  (part.kind === 'reasoning' && part.text === '') ||
  (Boolean(part.blob) && part.kind !== 'summary') ||
  withoutBase64(part.text) !== part.text;

function hasNotShrunk({ sizes: { before, after, source } }: Findings, loss: Loss | undefined): boolean {
  if (before === undefined || after === undefined || after < before) return false;
  const holdsUnsized = (item: Item): boolean => item.parts.some(isUnsized);
  return source === 'provider' || !(loss?.removed.some(holdsUnsized) || loss?.modified.some(holdsUnsized));
}

function isOverThreshold({ facts }: Ending, { sizes, itemsAfter = 0, change }: Findings): boolean {
  const { tokenThreshold, itemThreshold } = facts;
  const margin = sizes.source === 'estimate' ? ESTIMATE_MARGIN : 1;
  // The JSON of a shape that we do not know may hold much that the model is not sent.
  const isSizeSure = sizes.source === 'provider' || !change?.after.some(holdsUnread);
  const isOverTokens = isSizeSure && (sizes.after ?? 0) > (tokenThreshold ?? Infinity) * margin;
  const isOverItems = itemsAfter > (itemThreshold ?? Infinity);
  // A trigger with two limits may need both to be reached.
  if (tokenThreshold !== undefined) return isOverTokens && (itemThreshold === undefined || isOverItems);
  // Pruning leaves every item in place, so their number says nothing of how well it did.
  return isOverItems && !(change && strategyOf(change) === 'prune');
}

/** A summariser was named, and the compaction failed with no sign that it had answered. */
const diedBeforeSummary = ({ outcome, facts, isUnchanged }: Ending): boolean =>
  outcome === 'failed' && isUnchanged && facts.summarizerModel !== undefined && !facts.summarizerUsage;
