import { context } from '@opentelemetry/api';
import { defined } from '../base/defined.js';
import { guard } from '../base/guard.js';
import { once } from '../base/once.js';
import { promptOf } from '../engine/judge/shown.js';
import { LAST_ENTRIES, lastPartsOf, type SeenPart } from '../engine/parts.js';
import { itemsOf } from '../formats/history.js';
import { readContent } from '../formats/read-content.js';
import { sumOfUsage } from '../formats/read-usage.js';
import { refusalOfError, sizesInError } from '../formats/wire/errors.js';
import type { History, PartKind } from '../model/item.js';
import {
  type CompactionFacts,
  type ModelReply,
  type ModelRequest,
  type Origin,
  shownOwnerOf,
} from '../model/observation.js';
import { emit } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';
import type { Core } from './core.js';
import type { OuterLayer } from './inner-layers.js';
import { outlineOf } from './open-calls.js';
import type { Compaction, ModelCall } from './reporter.js';
import { RunningCompaction } from './running-compaction.js';
import { TrackedCall } from './tracked-call.js';

/** One layer's view of one model call. Only the outermost layer counts it. It keeps none of the request's content. */
export class RunningModelCall implements ModelCall {
  readonly #core: Core;
  readonly #instances: Instances;
  readonly #origin: Origin;
  readonly #model: string | undefined;
  readonly #parent = context.active();
  readonly #startedAt = Date.now();
  readonly #outer: RunningModelCall | undefined;
  /** Set where this is a summariser's call, which is no turn of any conversation. */
  readonly #summarizing: RunningCompaction | undefined;
  #tracked: TrackedCall | undefined;
  /** The outermost layer that reports the reply's compactions itself. */
  readonly #reporter: RunningModelCall | undefined;
  /** The compactions that a layer below has seen in the reply, and this one has yet to report. */
  readonly #seenBelow: { readonly id: string; readonly facts: CompactionFacts }[] = [];
  /** A layer further out has given the history. */
  readonly #isInner: boolean = false;
  /** A request that middleware may yet edit, until a layer further down shows what was sent. */
  #unsent: ModelRequest | undefined;
  readonly #mayBeEdited: boolean;
  /** A layer below its middleware has had a reply. If another call follows, that was the middleware's own. */
  #wasAnsweredBelow = false;
  #innerReply: ModelReply = {};
  /** The layers below at which its request has been seen. */
  readonly #reached: ModelRequest['layer'][] = [];
  #hasEnded = false;

  constructor(core: Core, instances: Instances, request: ModelRequest) {
    const { ambient, owners } = core;
    const { call, compaction } = ambient.current;
    const parts = once(() => guard(() => lastPartsOf(request.history)) ?? []);
    const outline = request.isPast ? undefined : outlineOf(request, parts());
    const found = outline && ambient.calls.outerOf(outline, call?.isRunning ? call : undefined);
    const outer = found?.call;
    const { framework, conversation, agentName, thread, run, follows, followsHandoff, isTurn } = request;
    const own = owners.named(
      { framework, conversation, agentName, thread, run, follows, followsHandoff, isTurn },
      parts,
      (request.history?.length ?? 0) <= LAST_ENTRIES,
    );
    this.#core = core;
    this.#instances = instances;
    this.#origin = outer ? withOuter(own, outer.#origin, found.isCertain || outer.hasFinalRequest) : own;
    this.#model = request.model;
    this.#outer = outer;
    this.#mayBeEdited = request.mayBeEdited === true;
    this.#summarizing = outer
      ? outer.#summarizing
      : compaction?.mayBeSummarizedBy(own, parts())
        ? compaction
        : undefined;
    this.#reporter = (outer ? outer.#reporter : undefined) ?? (request.reportsCompactions ? this : undefined);
    if (outline) ambient.calls.add(this, outline);
    if (this.#summarizing) {
      if (!outer) owners.count(parts, own);
      guard(() => this.#summarizing?.summarizerWasShown(promptOfRequest(request), this, outer));
      return;
    }

    this.#isInner = outer?.hasFinalRequest === true;
    if (outer) outer.#endSideCall();
    const tracked = (outer ? outer.#tracked : undefined) ?? new TrackedCall(core, instances, this.#origin);
    this.#tracked = tracked;
    if (outer) outer.#unsent = undefined;
    if (outer) outer.#reached.push(request.layer);
    if (this.#isInner) guard(() => tracked.carries(request));
    else if (request.mayBeEdited) this.#holdBack(request, parts());
    else guard(() => tracked.sent(request, this.#origin));
    this.noteSending(request.provider);
  }

  /** Behind a queue in the middleware, only its content can show the layer below whose request this is. */
  #holdBack(request: ModelRequest, parts: readonly SeenPart[]): void {
    this.#unsent = request;
    if (this.#origin.namedBy) this.#core.owners.lend(parts, this.#origin.namedBy);
  }

  /** The first request in its context at each layer is its own, and is not read again. Any later one may be a queue's. */
  takeRequestAt(layer: ModelRequest['layer']): boolean {
    if (!this.hasFinalRequest || this.#reached.includes(layer)) return false;
    this.#reached.push(layer);
    return true;
  }

  /** Whether the layers below have nothing to add to its request. A summariser's model may ask several others. */
  get hasFinalRequest(): boolean {
    return !this.#hasEnded && this.#unsent === undefined && !this.#wasAnsweredBelow && !this.#summarizing;
  }

  get hasOuterLayer(): boolean {
    return this.#outer !== undefined;
  }

  get isRunning(): boolean {
    return !this.#hasEnded;
  }

  #endSideCall(): void {
    if (!this.#wasAnsweredBelow) return;
    guard(() => this.#tracked?.replied(this.#innerReply));
    this.#tracked = new TrackedCall(this.#core, this.#instances, this.#origin);
    this.#innerReply = {};
    this.#wasAnsweredBelow = false;
  }

  /** Takes the step for its request, as it was given if no layer further down has seen it. */
  #settleRequest(): void {
    this.#core.catchUp();
    const request = this.#unsent;
    this.#unsent = undefined;
    if (request) guard(() => this.#tracked?.sent(request));
    this.#core.catchUp();
  }

  run<Result>(work: () => Result): Result {
    return this.#core.ambient.within({ call: this }, work);
  }

  noteSending(provider?: string): void {
    const tracked = this.#hasEnded ? undefined : this.#tracked;
    if (!tracked) return;
    tracked.provider = provider ?? tracked.provider;
    guard(() => tracked.mark.noteActiveSpan());
  }

  evaluate(own: CompactionFacts, { precedesReply = false } = {}): Compaction {
    this.#settleRequest();
    const seen = this.#seenBelow.shift();
    const facts = { ...seen?.facts, ...defined(own), ...defined(this.#tracked?.origin ?? this.#origin) };
    const reporter = this.#reporter;
    const tracked = this.#tracked;
    return new RunningCompaction(this.#core, this.#instances, facts, {
      outer:
        reporter && reporter !== this ? reporter.#asOuterLayer(precedesReply) : this.#summarizing?.asOuterOf(facts),
      id: seen?.id,
      parent: this.#parent,
      startedAt: this.#startedAt,
      call: tracked,
      applied: (id) => precedesReply && tracked?.compactedBeforeReply(id, facts),
    });
  }

  replied(own: ModelReply): void {
    this.#end(() => {
      this.#settleRequest();
      // A client sees the wire, where a framework may have filled in zeros or an alias.
      const reply = { model: this.#model, ...defined(own), ...this.#innerReply };
      if (this.#outer) {
        // A summariser's model may ask several others, and each of them is paid.
        const usage = this.#summarizing ? sumOfUsage(this.#outer.#innerReply.usage, reply.usage) : reply.usage;
        const { model, handle, ending, repeatedSummaries, isAskedSummary } = reply;
        // The reply is read in the shape in which the request was.
        const output = this.#isInner || this.#summarizing ? undefined : reply.output;
        this.#outer.#innerReply = defined({ model, usage, handle, ending, repeatedSummaries, isAskedSummary, output });
        this.#outer.#wasAnsweredBelow = this.#outer.#mayBeEdited && !this.#summarizing;
      } else if (this.#tracked) {
        if (this.#tracked.showsTruncation(reply.usage)) this.#reportTruncation(reply.usage?.inputTokens);
        this.#tracked.replied(reply);
      } else {
        emit(this.#instances, { type: 'summarizer_call' });
        this.#summarizing?.summarizerAnswered({
          summarizerModel: reply.model,
          summarizerUsage: reply.usage ?? {},
          summarizerFailed: false,
          summarizerReplies: reply.output && [textIn(reply.output, 'text')],
          summarizerToolInput: reply.output && textIn(reply.output, 'tool_call'),
          summarizerEnding: reply.ending,
        });
      }
    });
  }

  /** Which items the provider left out is unknown. */
  #reportTruncation(after: number | undefined): void {
    const facts = { strategy: 'truncate', effect: 'transient', inferred: true, providerTokens: { after } } as const;
    this.evaluate(facts, { precedesReply: true }).apply();
  }

  failed(error?: unknown): void {
    const isRunning = !this.#hasEnded;
    this.#end(() => {
      this.#settleRequest();
      if (this.#outer) return;
      this.#tracked?.failed();
      this.#summarizing?.summarizerAnswered({ summarizerModel: this.#model, summarizerFailed: true });
    });
    if (isRunning) this.refused(error);
  }

  refused(error: unknown): void {
    guard(() => {
      const refusal = refusalOfError(error);
      if (refusal) this.#tracked?.refused(refusal, this.#model, sizesInError(error));
    });
  }

  dismiss(): void {
    this.#end(() => this.#outer || this.#tracked?.dismissed());
  }

  #end(report: () => void): void {
    if (this.#hasEnded) return;
    // A layer below may yet have to find it running.
    this.#core.catchUp();
    this.#hasEnded = true;
    this.#core.ambient.calls.delete(this);
    guard(report);
  }

  #asOuterLayer(precedesReply: boolean): OuterLayer {
    return {
      start() {},
      declined() {},
      preserve: () => undefined,
      ended: ({ outcome, facts: { summarizerModel, summarizerUsage, providerTokens } }) => {
        const id = crypto.randomUUID();
        this.#seenBelow.push({ id, facts: defined({ summarizerModel, summarizerUsage, providerTokens }) });
        // The client's inference span will have ended by the time that this layer sees the reply.
        if (precedesReply && outcome === 'applied') this.#tracked?.compactedBeforeReply(id, {});
      },
    };
  }
}

/** An inner layer's origin. Where the outer layer's call may be another user's, its owner is only a label. */
function withOuter(own: Origin, outer: Origin, isSameCall: boolean): Origin {
  if (isSameCall) return { ...own, ...defined(outer), ...(outer.isUnowned && own.namedBy && ownerIn(own)) };
  return { ...own, ...defined({ framework: outer.framework, label: shownOwnerOf(outer) }) };
}

const ownerIn = ({ conversation, namedBy, isUnowned }: Origin): Origin => ({ conversation, namedBy, isUnowned });

function promptOfRequest({ history, instructions }: ModelRequest): string | undefined {
  return (
    history &&
    promptOf([{ role: 'instruction', parts: readContent(instructions), source: instructions }, ...itemsOf(history)])
  );
}

const textIn = (output: History, wanted: PartKind): string =>
  itemsOf(output)
    .flatMap(({ parts }) => parts.flatMap(({ kind, text }) => (kind === wanted ? text : [])))
    .join('')
    .trim();
