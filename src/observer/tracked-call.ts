import { type Context, context, type Span } from '@opentelemetry/api';
import { guard } from '../base/guard.js';
import { summaryWith } from '../conversation/compacted.js';
import { hashOfSummary } from '../conversation/decision-step.js';
import { findByIds } from '../conversation/match.js';
import { verdictByCount, verdictOnUndone } from '../conversation/next-call.js';
import type { RequestObservation } from '../conversation/observation.js';
import { hashOfPin } from '../conversation/pins.js';
import { readContext } from '../conversation/read-context.js';
import { stepForReply } from '../conversation/reply-step.js';
import { stepForRequest } from '../conversation/request-step.js';
import { itemsOf } from '../formats/history.js';
import type { OverflowSizes, Refusal } from '../formats/wire/errors.js';
import type { Pin } from '../model/config.js';
import type { LastCompaction, Manifest } from '../model/manifest.js';
import type { CompactionFacts, ModelReply, ModelRequest, Origin, TokenUsage } from '../model/observation.js';
import { holdReply, holdRequest } from '../sinks/archive/inferred.js';
import { emit } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';
import { activeInferenceSpan, markCompacted } from '../sinks/otel/inference-span.js';
import { environmentOf } from './histories.js';
import type { Observer } from './observer.js';

/** What one request and its reply mean for their history. All layers that see the call share it. */
export class TrackedCall {
  readonly #observer: Observer;
  readonly #instances: Instances;
  readonly #origin: Origin;
  readonly #context: Context = context.active();
  readonly #spans = new Set<Span>();
  /** The history as this call last left it. */
  #manifest: Manifest | undefined;
  #held: ReturnType<typeof holdRequest>;
  #undone: LastCompaction | undefined;
  #isCompacted = false;
  #isHistoryHidden = false;
  #wasRefused = false;
  #compactionId: string | undefined;
  /** The compactions on whose context this call is the first, unless another is answered sooner. */
  #firstAfter: string[] = [];

  constructor(observer: Observer, instances: Instances, origin: Origin) {
    this.#observer = observer;
    this.#instances = instances;
    this.#origin = origin;
  }

  /** If another request has moved the history on meanwhile, this call's is a branch of it. */
  get manifest(): Manifest | undefined {
    const own = this.#manifest;
    const stored = own && this.#observer.histories.store.get(own.id);
    if (!own || !stored) return own;
    return stored.revision === own.revision ? stored : { ...own, id: crypto.randomUUID() };
  }

  /** A compaction in the reply has moved the history on. */
  adopt(manifest: Manifest): void {
    this.#manifest = manifest;
  }

  sent(request: ModelRequest): void {
    const { histories } = this.#observer;
    const observation = this.#observationOf(request);
    const step = stepForRequest(histories.store, observation, environmentOf(this.#instances));
    this.#held = guard(() => holdRequest(this.#instances, histories.store, observation, step));
    for (const id of step.retired) histories.store.delete(id);
    histories.save(step.manifest, this.#origin.thread, step.shown);
    this.#manifest = step.manifest;
    this.#undone = step.undoes;
    this.#isHistoryHidden = request.history === undefined;
    this.#wasRefused = false;
    this.#notePins(observation.pins, step.manifest);
    if (step.inferred.length > 0) this.#observer.pins.warnOfUnmatched(observation.pins);
    if (step.runsOn !== undefined || (request.summary && !step.undoes)) this.#runsOn(step.runsOn);
    context.with(this.#context, () => {
      for (const { record, time } of step.inferred) this.#observer.inferred(record, time, this.#origin);
      this.#observer.missed(step.misses, this.#origin.conversation?.id);
    });
  }

  /** A client further down may see a compaction item that the framework's own messages hide. */
  carries({ summary }: ModelRequest): void {
    if (!summary || this.#undone || this.#compactionId !== undefined) return;
    const hash = hashOfSummary(summary);
    const found = findByIds(this.#observer.histories.store, { origin: this.#origin, parts: undefined, summary: hash });
    this.#runsOn(found && summaryWith(found.manifest, hash)?.compactionId);
  }

  noteActiveSpan(): void {
    const span = activeInferenceSpan();
    if (!span) return;
    this.#spans.add(span);
    if (this.#isCompacted) markCompacted(span, this.#compactionId);
  }

  /** The provider compacted, and then wrote its reply. */
  compactedBeforeReply(id: string, { effect }: CompactionFacts): void {
    // A transient edit serves this call alone, which is thus the first and the last after it.
    if (effect === 'transient') this.#runsOn(id);
    else this.#mark(id);
  }

  replied(reply: ModelReply): void {
    const { model, usage, ending, handle, output, repeatedSummaries = [] } = reply;
    const conversation = this.#origin.conversation;
    const observation = {
      items: output && itemsOf(output),
      model,
      usage,
      ending,
      handle,
      repeatedSummaries,
      pins: this.#pins(),
    };
    context.with(this.#context, () => {
      const ranOn = {
        isCompacted: this.#isCompacted,
        compactionId: this.#compactionId,
        isHistoryHidden: this.#isHistoryHidden,
      };
      emit(this.#instances, { type: 'model_call', conversation, model, usage, manifest: this.#manifest, ...ranOn });
      this.#end([...this.#firstAfter, ...(this.#undone ? [this.#undone.id] : [])], usage, (manifest) => {
        const step = stepForReply(manifest, observation, environmentOf(this.#instances));
        this.#observer.missed(step.misses, conversation?.id);
        guard(() => holdReply(this.#held, step.manifest, observation.items ?? []));
        const { last } = step.manifest;
        if (!last || last.id !== this.#compactionId) return step.manifest;
        return { ...step.manifest, last: { ...last, callsServed: last.callsServed + 1 } };
      });
    });
  }

  /** A refused request has no usage, so the one after it is the next call, unless it already shows a fault. */
  failed(): void {
    context.with(this.#context, () =>
      this.#end(this.#undone ? [this.#undone.id] : [], undefined, (manifest) => ({ ...manifest, ending: 'failed' })),
    );
  }

  /** The provider would not take the request. Several layers may say so, also after it has ended. */
  refused(refusal: Refusal, model: string | undefined, sizes: OverflowSizes): void {
    if (this.#wasRefused) return;
    this.#wasRefused = true;
    const { manifest } = this;
    const { framework, conversation } = this.#origin;
    const told = { conversationId: conversation?.id, compactionId: this.#compactionId };
    const last = manifest?.last;
    const isFirst = last?.awaitsNextCall && !last.wasRefused && this.#firstAfter.includes(last.id);
    context.with(this.#context, () => {
      if (refusal === 'overflow') emit(this.#instances, { type: 'overflow', ...told, ...sizes, framework, model });
      if (!isFirst) return;
      const fault = { compactionId: last.id, kind: last.kind, usage: undefined };
      emit(this.#instances, { type: 'next_call', ...told, ...fault, warnings: ['next_call_refused'] });
    });
    if (!manifest || manifest.id !== this.#manifest?.id) return;
    this.#manifest = {
      ...manifest,
      hasOverflowed: refusal === 'overflow',
      last: isFirst ? { ...last, wasRefused: true } : last,
    };
    this.#observer.histories.save(this.#manifest, undefined);
  }

  dismissed(): void {
    this.#end([], undefined, (manifest) => manifest);
  }

  #end(firstAfter: readonly string[], usage: TokenUsage | undefined, step: (manifest: Manifest) => Manifest): void {
    this.#spans.clear();
    const { histories } = this.#observer;
    const { manifest } = this;
    if (!manifest || !this.#manifest) return;
    const isBranch = manifest.id !== this.#manifest.id;
    // A compaction that ended meanwhile has replaced the context of this call.
    const stored = isBranch ? histories.store.get(this.#manifest.id) : undefined;
    if (isBranch && stored?.last?.id !== manifest.last?.id) {
      // The next request will bring this reply, which is then no sign of a call that nothing saw.
      if (stored?.source === 'decision') histories.save({ ...stored, ending: stored.ending ?? 'unknown' }, undefined);
      return;
    }

    const conversationId = this.#origin.conversation?.id;
    const undone = this.#undone;
    for (const id of isBranch ? [] : firstAfter) {
      const verdict = id === undone?.id ? verdictOnUndone(undone) : verdictByCount(manifest, id, usage);
      emit(this.#instances, { type: 'next_call', compactionId: id, conversationId, usage, ...verdict });
    }
    const { last } = manifest;
    const isAnswered = last !== undefined && firstAfter.includes(last.id);
    // What a lasting compaction removed may yet come back.
    const removedSample = last && !undone && last.kind.effect !== 'transient' ? last.removedSample : [];
    this.#manifest = step(
      isAnswered ? { ...manifest, last: { ...last, awaitsNextCall: false, removedSample } } : manifest,
    );
    histories.save(this.#manifest, isBranch ? undefined : this.#origin.thread);
  }

  #observationOf(request: ModelRequest): RequestObservation {
    const { histories } = this.#observer;
    return {
      ...readContext(request, histories.store),
      origin: this.#origin,
      summary: request.summary && hashOfSummary(request.summary),
      bound: histories.boundTo(this.#origin.thread),
      pins: this.#pins(),
      infers: this.#instances.option('infer') !== false,
    };
  }

  #notePins(pins: readonly Pin[], manifest: Manifest): void {
    const fates = new Map(pins.length > 0 ? manifest.pins : []);
    for (const pin of pins) {
      const fate = fates.get(hashOfPin(pin));
      if (fate) this.#observer.pins.note(this.#instances, pin, fate !== 'lost');
    }
  }

  #pins(): Pin[] {
    return this.#instances.option('infer') === false ? [] : this.#instances.pinsOf(this.#origin.conversation?.id);
  }

  #runsOn(compactionId: string | undefined): void {
    const last = this.#manifest?.last;
    if (last?.awaitsNextCall && last.id === compactionId) this.#firstAfter.push(last.id);
    this.#mark(compactionId);
  }

  #mark(compactionId: string | undefined): void {
    this.#isCompacted = true;
    this.#compactionId = compactionId;
    for (const span of this.#spans) markCompacted(span, compactionId);
  }
}
