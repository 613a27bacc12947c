import { type CompactionFacts, type History, itemsOf, type ModelCall, readItems } from '../../src/observer/index.js';
import { type Edit, reportClearings, summaryAskedIn } from '../shared/anthropic-edits.js';
import { instructionItems } from '../shared/instructions.js';
import { compactionUsages, type Reply, singleReading, soleModel } from './read-reply.js';
import { assistantTurn, isCompaction, isSummary, summaryItem } from './read-request.js';
import type { Failure } from './watch-reply.js';

/** Reports what came of each edit that the request allowed. The server clears first, and then summarises. */
export function reportEdits(
  call: ModelCall,
  edits: readonly Edit[],
  history: History | undefined,
  system: unknown,
  reply: Reply,
  failure: Failure | undefined,
): void {
  if (reply.stopReason)
    reportClearings(call, edits, {
      applied: reply.appliedEdits.map((edit) => ({ type: edit.type, tokens: edit.cleared_input_tokens })),
      tokensRead: singleReading(reply)?.inputTokens,
      precedesReply: !reply.blocks.some(isSummary),
    });

  const facts = summaryAskedIn(edits);
  if (!facts) return;
  if (reply.blocks.some(isCompaction)) reportSummaries(call, facts, history, system, reply);
  else if (reply.stopReason) call.evaluate(facts).decline();
  if (failure?.wasCompacting) call.evaluate({ ...facts, summarizerFailed: !failure.isCalledOff }).fail(failure.error);
}

/** A server's tool loop may compact several times in one reply. */
function reportSummaries(
  call: ModelCall,
  facts: CompactionFacts,
  history: History | undefined,
  system: unknown,
  reply: Reply,
): void {
  const { blocks } = reply;
  const usages = compactionUsages(reply);
  const instructions = instructionItems(system);
  let context = history && itemsOf(history);
  let outputStart = 0;

  for (const [index, block] of blocks.entries()) {
    if (!isCompaction(block)) continue;
    const { bill, tokensAfter } = usages.shift() ?? {};
    const compaction = call.evaluate(
      { ...facts, summarizerModel: soleModel(reply), summarizerUsage: bill, summarizerFailed: !isSummary(block) },
      { precedesReply: index < blocks.length - 1 },
    );
    const output = blocks.slice(outputStart, index).filter((each) => isSummary(each) || !isCompaction(each));
    if (context)
      compaction.setBefore([
        ...instructions,
        ...context,
        ...readItems(output.length > 0 ? [assistantTurn(output)] : []),
      ]);
    // The request does not show the size where the server holds part of the context, or has cleared part of it.
    if (!context || reply.appliedEdits.length > 0) compaction.learn({ providerTokens: { after: tokensAfter } });
    if (!isSummary(block)) {
      compaction.fail(undefined);
      continue;
    }

    const summary = summaryItem(block);
    compaction.learn({ summary });
    compaction.apply(context && [...instructions, summary]);
    context = [];
    outputStart = index;
  }
}
