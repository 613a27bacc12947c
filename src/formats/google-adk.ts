// The events, requests and replies of Google's ADK. Their contents are Gemini's.

import type { CompactedEvent, Event, LlmRequest, LlmResponse } from '@google/adk';
import { asSummary, type Item } from '../model/item.js';
import type { ModelReply, ModelRequest } from '../model/observation.js';
import { historyOf } from './history.js';
import { readItem } from './read-item.js';
import { readUsage } from './read-usage.js';
import { asItIsNow } from './snapshot.js';
import { gemini } from './wire/gemini.js';

export type Content = NonNullable<Event['content']>;

export const isSummaryEvent = (event: Event): event is CompactedEvent =>
  'isCompacted' in event && event.isCompacted === true;

/** `sources` are the events that ADK made this content from: several where it merged function responses. */
export function contentItem(content: Content, sources: readonly Event[]): Item | undefined {
  const item = readItem(content);
  const [first] = sources;
  if (!item || !first) return item;
  const times = sources.map((event) => event.timestamp);
  const time = { start: Math.min(...times), end: Math.max(...times) };
  // ADK retells another agent's event as the user's, but its summariser reads the event itself.
  const isRetold = content.parts?.[0]?.text !== first.content?.parts?.[0]?.text;
  const original = isRetold ? readItem(first.content) : undefined;
  return { ...item, id: first.id, source: sources.length === 1 ? first : sources, time, original };
}

export function summaryItem(content: Content, summary: CompactedEvent, events: readonly Event[]): Item {
  const sent = content.parts?.map((part) => part.text).join('') ?? '';
  const text = summary.compactedContent;
  const time = { start: coveredSince(summary, events), end: summary.endTime };
  const item: Item = { role: 'user', parts: [{ kind: 'text', text: sent }], id: summary.id, source: summary, time };
  if (typeof text !== 'string' || !sent.endsWith(text)) return asSummary(item);
  // The model reads ADK's heading too, but it is no part of the summary.
  const heading = sent.slice(0, sent.length - text.length);
  return {
    ...item,
    parts: [
      { kind: 'text', text: heading },
      { kind: 'summary', text },
    ],
  };
}

/** A request's contents, read lazily. ADK puts the last summary first, under a heading. */
export function readAdkRequest({ contents: live, config }: LlmRequest, events: readonly Event[]): ModelRequest {
  const contents = asItIsNow(live);
  const [head] = contents;
  const event = events.findLast(isSummaryEvent);
  const isSummary = head && event && head.parts?.[0]?.text?.endsWith(`\n${event.compactedContent}`);
  const summary = isSummary ? summaryItem(head, event, events) : undefined;
  const read = (content: Content): Item | undefined => (summary && content === head ? summary : readItem(content));
  const { instructions, tools } = gemini.readRequest({ ...config, contents }) ?? {};
  return { summary, history: historyOf(contents, read), instructions, tools };
}

/** The responses of one call, less the contents of partial ones, which come again. Each count is the total so far. */
export function readAdkReply(responses: readonly LlmResponse[]): ModelReply {
  const contents = responses.flatMap(({ content }) => content ?? []);
  const finishReason = responses.findLast((response) => response.finishReason)?.finishReason;
  const parts = contents.flatMap((content) => content.parts ?? []);
  const whole = gemini.readReply({ candidates: [{ content: { parts }, finishReason }] });
  return {
    usage: readUsage(responses.findLast((response) => response.usageMetadata)?.usageMetadata),
    output: historyOf(contents, (content) => readItem(asSentBack(content))),
    ending: typeof whole === 'object' ? whole.ending : undefined,
  };
}

/** ADK gives a call without an id one of its own, and takes it off again for each request. */
const asSentBack = (content: Content): Content => ({
  ...content,
  parts: (content.parts ?? []).map((part) =>
    part.functionCall?.id?.startsWith('adk-')
      ? ({ ...part, functionCall: { ...part.functionCall, id: undefined } } as object)
      : part,
  ),
});

/**
 * The `startTime` of a summary that absorbed another is only when that one was written. The events that it hides tell
 * the true start, unless a compactor has cut the head off the list in this run.
 */
function coveredSince(summary: CompactedEvent, events: readonly Event[]): number | undefined {
  const [head] = events;
  if (!head || isSummaryEvent(head) || head.timestamp > summary.startTime) return undefined;
  return events.find((event) => event.content?.parts?.length && event.timestamp <= summary.endTime)?.timestamp;
}
