import { randomUUID } from 'node:crypto';
import { context } from '@opentelemetry/api';
import type { Compaction, CompactionFacts, ModelCall, ModelReply, ModelRequest, Origin } from '../adapter/reporter.js';
import { defined } from '../defined.js';
import { readContent } from '../formats/read-content.js';
import { guard } from '../guard.js';
import { promptOf } from '../harm/unsummarized.js';
import { type History, itemsOf } from '../items/history.js';
import { sumOfUsage } from '../items/read-usage.js';
import { Exchange } from './exchange.js';
import type { Hub } from './hub.js';
import type { OuterLayer } from './inner-layers.js';
import type { Members } from './members.js';
import { RunningCompaction } from './running-compaction.js';

/** One layer's view of one model call. Only the outermost layer counts it. It keeps none of the request's content. */
export class RunningModelCall implements ModelCall {
  readonly #hub: Hub;
  readonly #members: Members;
  readonly #origin: Origin;
  readonly #model: string | undefined;
  readonly #parent = context.active();
  readonly #startedAt = Date.now();
  readonly #outer: RunningModelCall | undefined;
  /** Set where this is a summariser's call, which is no turn of any conversation. */
  readonly #summarizing: RunningCompaction | undefined;
  readonly #exchange: Exchange | undefined;
  /** The outermost layer that reports the reply's compactions itself. */
  readonly #reporter: RunningModelCall | undefined;
  /** The compactions that a layer below has seen in the reply, and this one has yet to report. */
  readonly #seenBelow: { readonly id: string; readonly facts: CompactionFacts }[] = [];
  /** A layer further out has given the history. */
  readonly #isInner: boolean = false;
  /** A request that middleware may yet edit, until a layer further down shows what was sent. */
  #unsent: ModelRequest | undefined;
  #innerReply: ModelReply = {};
  #hasEnded = false;

  constructor(hub: Hub, members: Members, request: ModelRequest) {
    const { call, compaction } = hub.ambient.current;
    const outer = call && !call.#hasEnded ? call : undefined;
    const { framework, conversation, agentName, thread, follows, followsHandoff } = hub.ambient.named(request);
    this.#hub = hub;
    this.#members = members;
    this.#origin = {
      framework,
      conversation,
      agentName,
      thread,
      follows,
      followsHandoff,
      ...(outer && defined(outer.#origin)),
    };
    this.#model = request.model;
    this.#outer = outer;
    this.#summarizing = compaction?.isRunning ? compaction : undefined;
    this.#reporter = (outer ? outer.#reporter : undefined) ?? (request.reportsCompactions ? this : undefined);
    if (this.#summarizing) {
      guard(() => this.#summarizing?.summarizerWasShown(promptOfRequest(request), this, outer));
      return;
    }

    const exchange = (outer ? outer.#exchange : undefined) ?? new Exchange(hub, members, this.#origin);
    this.#exchange = exchange;
    this.#isInner = outer?.hasFinalRequest === true;
    if (outer) outer.#unsent = undefined;
    if (this.#isInner) guard(() => exchange.carries(request));
    else if (request.mayBeEdited) this.#unsent = request;
    else guard(() => exchange.sent(request));
    this.noteActiveSpan();
  }

  /** Whether the layers below have nothing to add to its request. A summariser's model may ask several others. */
  get hasFinalRequest(): boolean {
    return !this.#hasEnded && this.#unsent === undefined && !this.#summarizing;
  }

  get isRunning(): boolean {
    return !this.#hasEnded;
  }

  /** No layer further down has seen the request. */
  #sendUnedited(): void {
    const request = this.#unsent;
    this.#unsent = undefined;
    if (request) guard(() => this.#exchange?.sent(request));
  }

  run<Result>(work: () => Result): Result {
    return this.#hub.ambient.within({ call: this }, work);
  }

  noteActiveSpan(): void {
    if (!this.#hasEnded) guard(() => this.#exchange?.noteActiveSpan());
  }

  evaluate(own: CompactionFacts, { precedesReply = false } = {}): Compaction {
    this.#sendUnedited();
    const seen = this.#seenBelow.shift();
    const facts = { ...seen?.facts, ...defined(own), ...defined(this.#origin) };
    const reporter = this.#reporter;
    const exchange = this.#exchange;
    return new RunningCompaction(this.#hub, this.#members, facts, {
      outer:
        reporter && reporter !== this ? reporter.#asOuterLayer(precedesReply) : this.#summarizing?.asOuterOf(facts),
      id: seen?.id,
      parent: this.#parent,
      startedAt: this.#startedAt,
      call: exchange,
      applied: (id) => precedesReply && exchange?.compactedBeforeReply(id, facts),
    });
  }

  replied(own: ModelReply): void {
    this.#end(() => {
      this.#sendUnedited();
      // A client sees the wire, where a framework may have filled in zeros or an alias.
      const reply = { model: this.#model, ...defined(own), ...this.#innerReply };
      if (this.#outer) {
        // A summariser's model may ask several others, and each of them is paid.
        const usage = this.#summarizing ? sumOfUsage(this.#outer.#innerReply.usage, reply.usage) : reply.usage;
        const { model, handle, repeatedSummaries } = reply;
        // The reply is read in the shape in which the request was.
        const output = this.#isInner || this.#summarizing ? undefined : reply.output;
        this.#outer.#innerReply = defined({ model, usage, handle, repeatedSummaries, output });
      } else if (this.#exchange) this.#exchange.replied(reply);
      else
        this.#summarizing?.summarizerAnswered({
          summarizerModel: reply.model,
          summarizerUsage: reply.usage ?? {},
          summarizerFailed: false,
          summarizerReplies: reply.output && [replyTextOf(reply.output)],
        });
    });
  }

  failed(): void {
    this.#end(() => {
      this.#sendUnedited();
      if (this.#outer) return;
      this.#exchange?.failed();
      this.#summarizing?.summarizerAnswered({ summarizerModel: this.#model, summarizerFailed: true });
    });
  }

  dismiss(): void {
    this.#end(() => this.#outer || this.#exchange?.dismissed());
  }

  #end(report: () => void): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    guard(report);
  }

  #asOuterLayer(precedesReply: boolean): OuterLayer {
    return {
      start() {},
      declined() {},
      preserve: () => undefined,
      ended: ({ outcome, facts: { summarizerModel, summarizerUsage, providerTokens } }) => {
        const id = randomUUID();
        this.#seenBelow.push({ id, facts: defined({ summarizerModel, summarizerUsage, providerTokens }) });
        // The client's inference span will have ended by the time that this layer sees the reply.
        if (precedesReply && outcome === 'applied') this.#exchange?.compactedBeforeReply(id, {});
      },
    };
  }
}

function promptOfRequest({ history, instructions }: ModelRequest): string | undefined {
  return (
    history &&
    promptOf([{ role: 'instruction', parts: readContent(instructions), source: instructions }, ...itemsOf(history)])
  );
}

const replyTextOf = (output: History): string =>
  itemsOf(output)
    .flatMap(({ parts }) => parts.flatMap(({ kind, text }) => (kind === 'text' ? text : [])))
    .join('')
    .trim();
