import {
  type CompactionFacts,
  compactionIn,
  type Fields,
  fieldsOf,
  type History,
  historyOf,
  itemsOf,
  listOf,
  type ModelCall,
  readItems,
  stringOf,
} from '../../src/observer/index.js';
import { isAbort } from '../shared/abort.js';
import {
  type Edit,
  iterationsOf,
  reportClearings,
  summaryAskedIn,
  summaryUsagesIn,
} from '../shared/anthropic-edits.js';
import { appliedEditsIn, replyUsageOf } from './providers.js';

const asMessages = (content: readonly unknown[]): Fields[] =>
  content.length > 0 ? [{ role: 'assistant', content }] : [];

/** The SDK reaches providers through its own fetch, so no other adapter sees what they did in a reply. */
export function reportReply(call: ModelCall, reply: Fields, asked: readonly Edit[], history?: History): void {
  const content = listOf(reply.content);
  // A summary, or a tool that the server runs, makes it read several contexts, and the count is of none of them.
  const isSeveral =
    iterationsOf(fieldsOf(reply.usage).raw).length > 1 ||
    content.some((part) => compactionIn(part) || fieldsOf(part).type === 'tool-result');
  if (isWhole(reply))
    reportClearings(call, asked, {
      applied: appliedEditsIn(reply.providerMetadata),
      tokensRead: isSeveral ? undefined : replyUsageOf(reply.usage)?.inputTokens,
      precedesReply: !content.some(compactionIn),
    });
  reportSummaries(call, reply, summaryAskedIn(asked), history);

  const { modelId, id } = fieldsOf(reply.response);
  if (reply.error) call.failed();
  else
    call.replied({
      model: stringOf(modelId),
      handle: stringOf(id),
      usage: replyUsageOf(reply.usage),
      output: historyOf(asMessages(content)),
    });
}

/** No error says whether the provider was compacting, unless that is what it was asked for. */
export function reportRefusal(
  call: ModelCall,
  asked: CompactionFacts | undefined,
  error: unknown,
  history?: History,
): void {
  if (asked?.trigger !== 'manual') return;
  const compaction = call.evaluate({ ...asked, summarizerFailed: !isAbort(error) });
  if (history) compaction.setBefore(itemsOf(history));
  compaction.fail(error);
}

/** A reply that broke off does not tell what the provider left undone. */
const isWhole = (reply: Fields): boolean => reply.finishReason !== undefined && !reply.error;

/** Anthropic summarises with the model that replies, unless it falls back to another. OpenAI does not say. */
function summarizerOf({ usage, response }: Fields): string | undefined {
  const hasFallenBack = iterationsOf(fieldsOf(usage).raw).some(({ type }) => String(type).startsWith('fallback'));
  return hasFallenBack ? undefined : stringOf(fieldsOf(response).modelId);
}

function reportSummaries(call: ModelCall, reply: Fields, asked?: CompactionFacts, history?: History): void {
  const facts = { ...asked, strategy: 'summarize' } as const;
  const content = listOf(reply.content);
  const positions = content.flatMap((part, position) => (compactionIn(part) ? [position] : []));
  const usages = summaryUsagesIn(fieldsOf(reply.usage).raw);

  positions.forEach((position, index) => {
    const previous = positions[index - 1];
    const after = readItems(asMessages([content[position]]));
    const { bill, tokensAfter } = (usages.length === positions.length && usages[index]) || {};
    // Only Anthropic's summary is readable.
    const summarizerModel = compactionIn(content[position])?.text ? summarizerOf(reply) : undefined;
    const compaction = call.evaluate(
      { ...facts, summary: after[0], summarizerModel, summarizerUsage: bill },
      { precedesReply: position < content.length - 1 },
    );
    // The request does not show the size where the server has cleared part of it.
    if (appliedEditsIn(reply.providerMetadata).length > 0) compaction.learn({ providerTokens: { after: tokensAfter } });
    const request = history && itemsOf(history);
    const instructions = request?.filter(({ role }) => role === 'instruction') ?? [];
    const context = previous === undefined ? request : instructions;
    const written = content.slice(previous, position);
    if (context && !written.some((part) => fieldsOf(part).isOmitted))
      compaction.setBefore([...context, ...readItems(asMessages(written))]);
    compaction.apply([...instructions, ...after]);
  });

  if (reply.wasCompacting) {
    const { error } = fieldsOf(reply.error);
    call.evaluate({ ...facts, summarizerFailed: Boolean(error) && !isAbort(error) }).fail(error);
  } else if (positions.length === 0 && reply.error) reportRefusal(call, asked, fieldsOf(reply.error).error, history);
  else if (positions.length === 0 && isWhole(reply)) {
    if (asked?.trigger === 'manual' && usages.length === 0) reportRefusal(call, asked, undefined, history);
    else if (asked && usages.length === 0) call.evaluate(facts).decline();
    // The SDK drops the empty block of a compaction that failed, and only its bill is left.
    for (const { bill } of usages) {
      const summarizer = { summarizerModel: summarizerOf(reply), summarizerUsage: bill, summarizerFailed: true };
      const compaction = call.evaluate({ ...facts, ...summarizer });
      if (history) compaction.setBefore(itemsOf(history));
      compaction.fail(undefined);
    }
  }
}
