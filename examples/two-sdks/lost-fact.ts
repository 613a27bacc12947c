import * as semconv from 'otel-compaction/semconv';
import type { DemoRun } from './run.js';
import { WANTED_FIELD } from './story.js';

const UNSUMMARIZED = semconv.GEN_AI_COMPACTION_WARNING_VALUE_UNSUMMARIZED_CONTENT;
const REPEATED = semconv.GEN_AI_COMPACTION_MISS_TYPE_VALUE_REPEATED_TOOL_CALL;

function must<Value>(value: Value, step: string): NonNullable<Value> {
  if (!value) throw new Error(`The demo expected that ${step}, but that did not happen.`);
  return value;
}

/** Follows one fact through the telemetry and the archive. Throws if a step is missing. */
export async function traceLostFact({ spans, events, archive }: DemoRun): Promise<string[]> {
  const miss = must(
    events.find(({ attributes }) => attributes[semconv.ATTR_GEN_AI_COMPACTION_MISS_TYPE] === REPEATED),
    'the agent repeats a tool call',
  ).attributes;
  const id = miss[semconv.ATTR_GEN_AI_COMPACTION_ID];
  const tool = miss[semconv.ATTR_GEN_AI_TOOL_NAME];

  const span = must(
    spans.find(
      ({ attributes }) =>
        attributes[semconv.ATTR_GEN_AI_COMPACTION_ID] === id && attributes[semconv.ATTR_GEN_AI_COMPACTION_OUTCOME],
    ),
    'the miss names a compaction',
  ).attributes;
  const results = must(span[semconv.ATTR_GEN_AI_COMPACTION_REMOVED_TOOL_RESULT], 'tool results are removed');
  const warning = must(
    (span[semconv.ATTR_GEN_AI_COMPACTION_WARNINGS] as string[] | undefined)?.find((each) => each === UNSUMMARIZED),
    `the span warns of ${UNSUMMARIZED}`,
  );
  const unseen = must(span[semconv.ATTR_GEN_AI_COMPACTION_ITEMS_UNSUMMARIZED], 'the unsummarised items are counted');

  const ref = must(span[semconv.ATTR_GEN_AI_COMPACTION_ARCHIVE_REF], 'the span has an archive ref');
  const { conversationId, items } = must(await archive.read(String(ref)), 'the archive has that entry');
  const archived = JSON.stringify(items.filter(({ type }) => type === 'tool_result'));
  const [fact] = must(new RegExp(`"${WANTED_FIELD}":"[^"]+"`).exec(archived), 'an archived tool result holds the fact');

  const removed = span[semconv.ATTR_GEN_AI_COMPACTION_ITEMS_REMOVED];
  return [
    `Forgotten  Compaction ${id} took ${removed} items from ${conversationId}, ${results} of them tool results.`,
    `Warned     ${warning}: the summariser was never shown ${unseen} of those items.`,
    `Repeated   The agent called ${tool} again, with the same arguments.`,
    `Traced     That is a ${REPEATED} miss, and it names compaction ${id}.`,
    `Recovered  The archive still has the first result: ${fact}`,
  ];
}
