import type { ContentRequestProcessor, Event, InvocationContext, LlmRequest } from '@google/adk';
import { type Content, contentItem, isSummaryEvent, summaryItem } from '../../src/formats/google-adk.js';
import { fieldsOf, type Item, numberOf } from '../../src/observer/index.js';

const MARK = 'otelCompactionEventIndex';

/**
 * What the model would be sent now. ADK's own content processor builds it, from copies of the events, so every rule on
 * summaries, branches, scopes, other agents and function responses is the installed version's.
 */
export function readContext(processor: ContentRequestProcessor, invocation: InvocationContext): Item[] | undefined {
  const { events } = invocation.session;
  const marked = events.map(withMark);
  // ADK throws if the last event is a result whose call is gone. With an event behind it, it drops that result.
  const contents =
    buildContents(processor, invocation, marked) ??
    buildContents(processor, invocation, [...marked, emptyReply(invocation)]);
  const summary = events.findLast(isSummaryEvent);

  return contents?.flatMap((content) => {
    const parts = content.parts ?? [];
    const sources = parts.flatMap((part) => events[markOf(part) ?? -1] ?? []);
    // ADK writes a summary's content anew, without the mark.
    if (summary && parts.length > 0 && sources.length === 0) return summaryItem(content, summary, events);
    return contentItem({ ...content, parts: parts.filter((part) => markOf(part) === undefined) }, sources) ?? [];
  });
}

/** ADK rewords and merges events but carries an unknown part along, so one leads from a content back to its events. */
function withMark(event: Event, index: number): Event {
  const parts = event.content?.parts;
  if (!parts?.length) return event;
  return { ...event, content: { ...event.content, parts: [...parts, { [MARK]: index } as object] } };
}

const markOf = (part: unknown): number | undefined => numberOf(fieldsOf(part)[MARK]);

const emptyReply = ({ agent }: InvocationContext): Event =>
  ({ author: agent?.name, timestamp: Number.POSITIVE_INFINITY, content: { role: 'model' } }) as Event;

function buildContents(
  processor: ContentRequestProcessor,
  invocation: InvocationContext,
  events: readonly Event[],
): Content[] | undefined {
  const request: Partial<LlmRequest> = {};
  const standIn = Object.create(invocation, { session: { value: { ...invocation.session, events } } });
  // It awaits nothing, so its first step has filled the request, or failed to, by the time that it returns.
  processor
    .runAsync(standIn, request as LlmRequest)
    .next()
    .catch(() => undefined);
  return request.contents;
}
