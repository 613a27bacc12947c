import { guard } from '../../src/observer/index.js';
import type { ReplyObserver } from '../shared/api-promise.js';

/** Passes a model's stream on, reading only when it is read. Each part is seen first, since the last ends the span. */
export function watchStream(source: ReadableStream, reply: ReplyObserver): ReadableStream {
  const reader = source.getReader();
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await reader.read().catch((error: unknown) => {
          guard(() => reply.threw(error));
          throw error;
        });
        guard(() => (done ? reply.ended(false) : reply.event(value)));
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel(reason) {
        guard(() => reply.ended(false));
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}
