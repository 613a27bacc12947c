import { compactionIn, type Fields, fieldsOf, guard } from '../../src/observer/index.js';

/**
 * Passes a model's stream on, reading only when it is read, and tells `ended` once what it held, in the shape of a reply
 * that was not streamed. One that broke off, or was left early, has no `finishReason`. Without `keepsText`, only
 * tool calls and summaries are kept whole, and any other part is just its type, marked `isOmitted`.
 */
export function watchStream(
  source: ReadableStream,
  keepsText: boolean,
  ended: (reply: Fields) => void,
): ReadableStream {
  const content: Fields[] = [];
  const openTexts = new Map<unknown, { text: string }>();
  const omitted = (type: string): Fields => ({ type, isOmitted: true });
  let response: Fields | undefined;
  let error: Fields | undefined;
  let hasEnded = false;

  function end(finish?: Fields): void {
    if (hasEnded) return;
    hasEnded = true;
    // An open summary's text is still empty, for which `compactionIn` would pass it over.
    const wasCompacting = [...openTexts.values()].some((part) => compactionIn({ ...part, text: undefined }));
    guard(() => ended({ ...finish, content, response, error, wasCompacting }));
  }

  function take(part: Fields): void {
    const open = openTexts.get(part.id);
    if (part.type === 'text-start') {
      if (keepsText || compactionIn(part)) openTexts.set(part.id, { ...part, text: '' });
      else content.push(omitted('text'));
    } else if (part.type === 'text-delta' && open) open.text += part.delta;
    else if (part.type === 'text-end' && open) {
      content.push({ ...open, type: 'text' });
      openTexts.delete(part.id);
    } else if (part.type === 'tool-result') content.push(keepsText ? part : omitted(part.type));
    else if (part.type === 'tool-call' || compactionIn(part)) content.push(part);
    else if (part.type === 'response-metadata') response = part;
    else if (part.type === 'error') error = part;
    // Before it is passed on, since it ends the inference span.
    else if (part.type === 'finish') end(part);
  }

  const reader = source.getReader();
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await reader.read().catch((cause: unknown) => {
          error = { error: cause };
          end();
          throw cause;
        });
        if (done) {
          end();
          controller.close();
        } else {
          guard(() => take(fieldsOf(value)));
          controller.enqueue(value);
        }
      },
      cancel(reason) {
        end();
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}
