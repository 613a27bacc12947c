import {
  type Compaction,
  type CompactionFacts,
  type Fields,
  fieldsOf,
  historyOf,
  type Item,
  itemsOf,
  listOf,
  type ModelCall,
  numberOf,
  type Reporter,
  readItems,
  readUsage,
  stringOf,
} from '../../src/observer/index.js';
import { isAbort } from '../shared/abort.js';
import type { ReplyObserver } from '../shared/api-promise.js';
import { instructionsOf } from '../shared/instructions.js';
import type { RequestPlan } from './client.js';
import { contextOf, inputOf, isCompactionItem, originOf, serverHoldsHistory, triggerOf } from './read.js';
import { noteCompacted } from './retained.js';

const LAST_EVENTS = new Set<unknown>(['response.completed', 'response.incomplete', 'response.failed']);
/** In the background, a reply comes back before the provider has decided anything. */
const UNDECIDED = new Set<unknown>(['queued', 'in_progress', 'cancelled', 'failed']);

/** `responses.create`: a model call, in whose reply the provider may compact. */
export function planResponse(body: Fields, reporter: Reporter): RequestPlan | undefined {
  const trigger = triggerOf(body);
  const isOnServer = serverHoldsHistory(body);
  // The host may add to its list before the reply is read.
  const { history, summary } = contextOf(trigger ? [...inputOf(body)] : inputOf(body));
  const call = reporter.modelCall({
    ...originOf(body),
    model: stringOf(body.model),
    history: isOnServer ? undefined : history,
    instructions: instructionsOf(body.instructions, body.prompt),
    summary,
  });
  if (!trigger) return { scope: call, reply: observeReply(call) };

  const facts: CompactionFacts = { ...trigger, strategy: 'summarize', effect: isOnServer ? 'view' : undefined };
  const inline = new InlineCompactions(call, facts, () => (isOnServer ? undefined : itemsOf(history)));
  return { scope: call, reply: observeReply(call, inline) };
}

function observeReply(call: ModelCall, inline?: InlineCompactions): ReplyObserver {
  const fail = (error: unknown): void => {
    inline?.fail(error);
    call.failed();
  };
  const finish = (reply: unknown): void => {
    const { id, model, status, usage, output } = fieldsOf(reply);
    const entries = listOf(output);
    const repeatedSummaries = inline?.finish(entries, Array.isArray(output) && !UNDECIDED.has(status));
    if (status === 'failed') fail(undefined);
    else
      call.replied({
        model: stringOf(model),
        usage: readUsage(usage),
        handle: stringOf(id),
        output: historyOf(entries),
        repeatedSummaries,
      });
  };
  let handle: string | undefined;
  return {
    parsed: finish,
    event(event) {
      const { type, item, output_index: position, response } = fieldsOf(event);
      if (type === 'response.created') handle = stringOf(fieldsOf(response).id);
      else if (type === 'response.output_item.done') inline?.add(item, numberOf(position));
      else if (LAST_EVENTS.has(type)) finish(response);
      else if (type === 'error') fail(undefined);
    },
    ended(isUnread) {
      if (isUnread) inline?.preserveUnseen();
      call.replied({ handle });
    },
    threw: fail,
  };
}

/** Reports each compaction item of one reply as it comes, since the host may stop reading there. */
class InlineCompactions {
  readonly #call: ModelCall;
  readonly #facts: CompactionFacts;
  readonly #readRequest: () => Item[] | undefined;
  readonly #output: unknown[] = [];
  /** The app asked for a compaction, and has had neither that nor a refusal. */
  #isOwed: boolean;

  constructor(call: ModelCall, facts: CompactionFacts, readRequest: () => Item[] | undefined) {
    this.#call = call;
    this.#facts = facts;
    this.#readRequest = readRequest;
    this.#isOwed = facts.trigger === 'manual';
  }

  add(entry: unknown, position = this.#output.length): void {
    if (position in this.#output) return;
    this.#output[position] = entry;
    if (!isCompactionItem(entry)) return;
    this.#isOwed = false;
    noteCompacted([entry]);

    const earlier = this.#output.slice(0, position).filter(Boolean);
    const previous = earlier.findLastIndex(isCompactionItem);
    const request = previous < 0 ? this.#readRequest() : [];
    const after = readItems([entry]);
    // The reply's usage mixes the summariser's tokens with the model's, so it is neither a bill nor a size.
    const compaction = this.#call.evaluate(
      { ...this.#facts, summary: after[0] },
      { precedesReply: earlier.length === 0 && this.#facts.trigger !== 'manual' },
    );
    if (request) compaction.setBefore([...request, ...readItems(earlier.slice(Math.max(0, previous)))]);
    compaction.apply(after);
  }

  /** No error says whether the provider was compacting, unless that is what it was asked for. */
  fail(error: unknown): void {
    const compaction = this.#takeOwed();
    compaction?.learn({ summarizerFailed: !isAbort(error) });
    compaction?.fail(error);
  }

  /** The app took the reply raw, so any of the request may be gone. */
  preserveUnseen(): void {
    const compaction = this.#takeOwed();
    void compaction?.preserve([]);
    compaction?.dismiss();
  }

  #takeOwed(): Compaction | undefined {
    if (!this.#isOwed) return undefined;
    this.#isOwed = false;
    const compaction = this.#call.evaluate(this.#facts);
    const request = this.#readRequest();
    if (request) compaction.setBefore(request);
    return compaction;
  }

  /** Gives both forms of each compaction item: a stream encrypts them anew for its last event. */
  finish(output: readonly unknown[], isDecided: boolean): [Item, Item][] {
    output.forEach((entry, position) => void this.add(entry, position));
    const firstForms = readItems(this.#output.filter(isCompactionItem));
    if (isDecided && this.#facts.trigger === 'manual') this.fail(undefined);
    else if (isDecided && firstForms.length === 0) this.#call.evaluate(this.#facts).decline();
    return readItems(output.filter(isCompactionItem)).flatMap((again): [Item, Item][] => {
      const first = firstForms.find(({ id, source }) => id === again.id && source !== again.source);
      return first && again.id ? [[first, again]] : [];
    });
  }
}
