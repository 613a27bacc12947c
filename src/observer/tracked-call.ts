import { type Context, context } from '@opentelemetry/api';
import { guard } from '../base/guard.js';
import { withAnchors } from '../conversation/anchors.js';
import { changed } from '../conversation/changed.js';
import { summaryWith } from '../conversation/compacted.js';
import { hashOfSummary } from '../conversation/decision-step.js';
import { findByIds } from '../conversation/match.js';
import type { Miss } from '../conversation/misses.js';
import { verdictByCount, verdictOnUndone } from '../conversation/next-call.js';
import type { Environment, RequestObservation } from '../conversation/observation.js';
import { hashOfPin } from '../conversation/pins.js';
import { readContext } from '../conversation/read-context.js';
import { stepForReply } from '../conversation/reply-step.js';
import { stepForRequest } from '../conversation/request-step.js';
import { idOfBranch } from '../conversation/shared-keys.js';
import { itemsOf } from '../formats/history.js';
import type { OverflowSizes, Refusal } from '../formats/wire/errors.js';
import type { Pin } from '../model/config.js';
import type { LastCompaction, Manifest } from '../model/manifest.js';
import type { CompactionFacts, ModelReply, ModelRequest, Origin, TokenUsage } from '../model/observation.js';
import { holdReply, holdRequest } from '../sinks/archive/inferred.js';
import { emit } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';
import { CompactedMark } from '../sinks/otel/inference-span.js';
import type { SinkEvent } from '../sinks/sink.js';
import { environmentOf } from './histories.js';
import type { Observer } from './observer.js';

/** What one request and its reply mean for their history. All layers that see the call share it. */
export class TrackedCall {
  readonly mark = new CompactedMark();
  readonly #observer: Observer;
  readonly #instances: Instances;
  readonly #origin: Origin;
  readonly #context: Context = context.active();
  /** The history as this call last left it. */
  #manifest: Manifest | undefined;
  #held: ReturnType<typeof holdRequest>;
  /** The id of the manifest that waits for this call's end to be written to a shared state. */
  #unwrittenId: string | undefined;
  #undone: LastCompaction | undefined;
  #isHistoryHidden = false;
  #wasRefused = false;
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
    const [read, environment] = [this.#read(request), environmentOf(this.#instances)];
    const sought = (): RequestObservation => ({ bound: histories.boundTo(this.#origin.thread), ...read });
    histories.step(() => this.#takeRequest(sought(), environment), { sought, call: this });
  }

  #takeRequest(observation: RequestObservation, environment: Environment): void {
    const { histories } = this.#observer;
    const { store, isShared } = histories;
    let step = stepForRequest(store, observation, environment);
    histories.noticeOthers(observation, step.match);
    const isNewBranch = isShared && step.manifest.id !== step.manifest.root && !store.get(step.manifest.id);
    if (isNewBranch) step = { ...step, manifest: { ...step.manifest, id: idOfBranch(step.manifest) } };
    const { manifest, inferred, misses, undoes, runsOn } = step;
    this.#held = guard(() => holdRequest(this.#instances, store, observation, step));
    const lost = inferred.length === 1 ? step.loss?.inference.lost : undefined;
    const before = step.match?.manifest.parts ?? [];
    const claim = lost && histories.claimOnLoss(manifest, observation, before, () => lost.map(({ at }) => at));
    for (const id of step.retired) store.delete(id);
    histories.save(manifest, this.#origin.thread, step.shown);
    this.#release();
    this.#unwrittenId = manifest.id;
    histories.hold(manifest.id);
    this.#manifest = manifest;
    this.#undone = undoes;
    this.#isHistoryHidden = observation.parts === undefined;
    this.#wasRefused = false;
    this.#notePins(observation.pins, manifest);
    if (inferred.length > 0) this.#observer.pins.warnOfUnmatched(observation.pins);
    if (runsOn !== undefined || (observation.summary !== undefined && !undoes)) this.#runsOn(runsOn);
    const tellInferred = (): void => {
      for (const { record, time } of inferred) this.#observer.inferred(record, time, this.#origin);
    };
    histories.whenSaved(manifest.id, (isFirst) => isFirst && context.with(this.#context, tellInferred), claim);
    context.with(this.#context, () => this.#observer.found(misses, manifest, this.#origin));
    histories.whenSaved(manifest.id, (isFirst) => {
      if (!isFirst) this.#manifest = undefined;
    });
  }

  /** A client further down may see a compaction item that the framework's own messages hide. */
  carries({ summary }: ModelRequest): void {
    if (!summary) return;
    this.#step(() => {
      if (this.#undone || this.mark.compactionId !== undefined) return;
      const hash = hashOfSummary(summary);
      const found = findByIds(this.#observer.histories.store, {
        origin: this.#origin,
        parts: undefined,
        summary: hash,
      });
      this.#runsOn(found && summaryWith(found.manifest, hash)?.compactionId);
    });
  }

  /** The provider compacted, and then wrote its reply. */
  compactedBeforeReply(id: string, { effect }: CompactionFacts): void {
    // A transient edit serves this call alone, which is thus the first and the last after it.
    this.#step(() => (effect === 'transient' ? this.#runsOn(id) : this.mark.set(id)));
  }

  replied(reply: ModelReply): void {
    const { model, usage, ending, handle, output, repeatedSummaries = [] } = reply;
    const items = output && itemsOf(output);
    const observation = { items, model, usage, ending, handle, repeatedSummaries, pins: this.#pins() };
    const environment = environmentOf(this.#instances);
    this.#step(() => {
      const ranOn = {
        isCompacted: this.mark.isCompacted,
        compactionId: this.mark.compactionId,
        isHistoryHidden: this.#isHistoryHidden,
        isStateShared: this.#observer.histories.isShared,
      };
      const { conversation, framework } = this.#origin;
      const told = { conversation, framework, model, usage, manifest: this.#manifest };
      emit(this.#instances, { type: 'model_call', ...told, ...ranOn });
      this.#end([...this.#firstAfter, ...(this.#undone ? [this.#undone.id] : [])], usage, (old) => {
        const { manifest: replied, misses } = stepForReply(old, observation, environment);
        guard(() => holdReply(this.#held, replied, items ?? []));
        const manifest = this.#observer.histories.isShared ? withAnchors(replied, items ?? []) : replied;
        const { last } = manifest;
        if (!last || last.id !== this.mark.compactionId) return { manifest, misses };
        return { manifest: changed(manifest, { last: { ...last, callsServed: last.callsServed + 1 } }), misses };
      });
    });
  }

  /** A refused request has no usage, so the one after it is the next call, unless it already shows a fault. */
  failed(): void {
    this.#step(() =>
      this.#end(this.#undone ? [this.#undone.id] : [], undefined, (old) => ({
        manifest: { ...old, ending: 'failed' },
      })),
    );
  }

  /** The provider would not take the request. Several layers may say so, also after it has ended. */
  refused(refusal: Refusal, model: string | undefined, sizes: OverflowSizes): void {
    this.#step(() => {
      if (this.#wasRefused) return;
      this.#wasRefused = true;
      const { manifest } = this;
      const { framework, conversation } = this.#origin;
      const told = { conversationId: conversation?.id, compactionId: this.mark.compactionId };
      if (refusal === 'overflow') emit(this.#instances, { type: 'overflow', ...told, ...sizes, framework, model });
      if (!manifest) return;
      const { last } = manifest;
      const isFirst = last?.awaitsNextCall && !last.wasRefused && this.#firstAfter.includes(last.id);
      if (manifest.id === this.#manifest?.id) {
        const hasOverflowed = refusal === 'overflow';
        this.#manifest = { ...manifest, hasOverflowed, last: isFirst ? { ...last, wasRefused: true } : last };
        this.#observer.histories.save(this.#manifest, undefined);
      }
      if (!isFirst) return;
      const fault = { compactionId: last.id, kind: last.kind, usage: undefined };
      this.#tell(manifest, [{ type: 'next_call', ...told, ...fault, warnings: ['next_call_refused'] }]);
    });
  }

  dismissed(): void {
    this.#step(() => this.#end([], undefined, (manifest) => ({ manifest })));
  }

  /** After this call's earlier steps, in its own trace. */
  #step(work: () => void): void {
    context.with(this.#context, () => this.#observer.histories.step(work, { call: this }));
  }

  #tell({ id }: Manifest, events: readonly SinkEvent[]): void {
    if (events.length === 0) return;
    this.#observer.histories.whenSaved(id, (isSaved) => {
      for (const event of isSaved ? events : []) emit(this.#instances, event);
    });
  }

  #release(): void {
    if (this.#unwrittenId !== undefined) this.#observer.histories.release(this.#unwrittenId);
    this.#unwrittenId = undefined;
  }

  #end(
    firstAfter: readonly string[],
    usage: TokenUsage | undefined,
    step: (manifest: Manifest) => { manifest: Manifest; misses?: readonly Miss[] },
  ): void {
    this.mark.forgetSpans();
    this.#release();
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
    const verdicts = (isBranch ? [] : firstAfter).map((id): SinkEvent => {
      const verdict = id === undone?.id ? verdictOnUndone(undone) : verdictByCount(manifest, id, usage);
      return { type: 'next_call', compactionId: id, conversationId, usage, ...verdict };
    });
    const { last } = manifest;
    const isAnswered = last !== undefined && firstAfter.includes(last.id);
    // What a lasting compaction removed may yet come back.
    const removedSample = last && !undone && last.kind.effect !== 'transient' ? last.removedSample : [];
    const next = step(isAnswered ? { ...manifest, last: { ...last, awaitsNextCall: false, removedSample } } : manifest);
    this.#manifest = next.manifest;
    histories.save(next.manifest, isBranch ? undefined : this.#origin.thread);
    this.#tell(next.manifest, verdicts);
    this.#observer.found(next.misses ?? [], next.manifest, this.#origin);
  }

  /** Now, since the app may change its list as soon as the request is sent. */
  #read(request: ModelRequest): RequestObservation {
    const { items, parts, instructions, list } = readContext(request, this.#observer.histories.store);
    return {
      items,
      parts,
      instructions,
      list,
      origin: this.#origin,
      summary: request.summary && hashOfSummary(request.summary),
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
    this.mark.set(compactionId);
  }
}
