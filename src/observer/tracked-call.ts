import { type Context, context } from '@opentelemetry/api';
import { guard } from '../base/guard.js';
import { once } from '../base/once.js';
import { changed } from '../engine/changed.js';
import { summaryWith } from '../engine/judge/judge.js';
import { isTruncated } from '../engine/judge/provider-count.js';
import { type Continuation, continuationOf } from '../engine/locate/continuation.js';
import { UNREADABLE_HISTORY, unflattened } from '../engine/locate/flattened.js';
import { findByIds } from '../engine/locate/history.js';
import { skipsTurns } from '../engine/locate/match.js';
import type { Environment, RequestObservation, Step } from '../engine/observation.js';
import { hashOfSummary, lastPartsOf } from '../engine/parts.js';
import { readContext } from '../engine/read-context.js';
import { notedOf } from '../engine/step/pins.js';
import { type SentCall, stepForFailure, stepForRefusal, stepForReply } from '../engine/step/reply.js';
import { type RequestStep, stepForRequest } from '../engine/step/request.js';
import { restoredRecord, signsOfSideCall } from '../engine/step/waiting.js';
import { itemsOf } from '../formats/history.js';
import { asItIsNow } from '../formats/snapshot.js';
import type { OverflowSizes, Refusal } from '../formats/wire/errors.js';
import type { Pin } from '../model/config.js';
import type { Hash, Manifest } from '../model/manifest.js';
import {
  type CompactionFacts,
  type ModelReply,
  type ModelRequest,
  type Origin,
  shownOwnerOf,
  type TokenUsage,
} from '../model/observation.js';
import { holdReply, holdRequest } from '../sinks/archive/inferred.js';
import { emit } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';
import { CompactedMark } from '../sinks/otel/inference-span.js';
import type { Core } from './core.js';
import { environmentOf } from './histories.js';
import { PIN_UNCHECKED } from './pins-seen.js';

/** What one request and its reply mean for their history. All layers that see the call share it. */
export class TrackedCall {
  readonly mark = new CompactedMark();
  provider: string | undefined;
  readonly #core: Core;
  readonly #instances: Instances;
  #origin: Origin;
  readonly #context: Context = context.active();
  /** The history as this call last left it. */
  #manifest: Manifest | undefined;
  #call: SentCall = { sentAt: 0, runsOn: undefined, firstAfter: [], undoes: undefined };
  #held: ReturnType<typeof holdRequest>;
  /** The id of the manifest that waits for this call's end to be written to a shared state. */
  #unwrittenId: string | undefined;
  #isHistoryHidden = false;
  #wasRefused = false;
  #uncount: (() => void) | undefined;

  constructor(core: Core, instances: Instances, origin: Origin) {
    this.#core = core;
    this.#instances = instances;
    this.#origin = origin;
  }

  /** If another request has moved the history on meanwhile, this call's is a branch of it. */
  get manifest(): Manifest | undefined {
    const own = this.#manifest;
    const stored = own && this.#core.histories.store.get(own.id);
    if (!own || !stored) return own;
    return stored.revision === own.revision ? stored : changed(own, { id: crypto.randomUUID(), waiting: undefined });
  }

  /** With the owner that its history had, once its request has been located. */
  get origin(): Origin {
    return this.#origin;
  }

  /** A compaction in the reply has moved the history on. */
  adopt(manifest: Manifest): void {
    this.#manifest = manifest;
  }

  /** `origin` is given where the layer further out may have seen another user's call. */
  sent(request: ModelRequest, origin = this.#origin): void {
    const { histories, owners } = this.#core;
    this.#origin = origin;
    this.#uncount = owners.count(() => lastPartsOf(request.history), origin);
    const sent = { ...request, instructions: asItIsNow(request.instructions) };
    const [read, environment] = [once(() => this.#read(sent, origin)), environmentOf(this.#instances)];
    const sought = (): RequestObservation => ({ bound: histories.boundTo(origin.thread), ...read() });
    const take = (): void => context.with(this.#context, () => this.#takeRequest(sought(), environment));
    const step = (): void => histories.step(take, { sought, call: this });
    if (request.isPast) step();
    else this.#core.afterSend(step)();
  }

  /** Locates the request, takes the step, saves it, and tells what it found. */
  #takeRequest(sent: RequestObservation, environment: Environment): void {
    const { histories } = this.#core;
    const read = unflattened(histories.store, sent);
    if (read.isUnreadable && sent.infers) this.#core.cannotInstrument(UNREADABLE_HISTORY);
    const continuation = read.parts && continuationOf(histories.store, read);
    const request = this.#withOwnerOf(continuation, read);
    const step = histories.namingBranch(stepForRequest(histories.store, request, continuation, environment));
    histories.noticeOthers(request, continuation?.match);
    this.#held = guard(() => holdRequest(this.#instances, request, step));
    const claim = this.#claimOnLoss(step, request);
    const { manifest, findings } = histories.commit(step, this.#origin);
    this.#beginCall(manifest, step, request, environment.now);
    this.#notePins(request.pins, manifest);
    this.#tellCuts(step, request, environment.now, claim);
    this.#core.found(findings, manifest, this.#origin);
    histories.whenSaved(manifest.id, (isFirst) => {
      if (!isFirst) this.#manifest = undefined;
    });
  }

  #withOwnerOf(continuation: Continuation | undefined, read: RequestObservation): RequestObservation {
    const origin = this.#core.histories.owned(
      read.origin,
      read.parts,
      continuation?.match,
      continuation?.summary !== undefined,
    );
    this.#origin = origin;
    return { ...read, origin, pins: origin.isUnowned === read.origin.isUnowned ? read.pins : this.#pins() };
  }

  #claimOnLoss({ manifest, continuation, inference }: RequestStep, request: RequestObservation): Hash | undefined {
    const places = (): number[] => inference?.lost.map(({ at }) => at).filter((at) => at >= 0) ?? [];
    return (
      inference && this.#core.histories.claimOnLoss(manifest, request, continuation?.match.manifest.parts ?? [], places)
    );
  }

  /** Notes what the call's end will need. A shared state is written only then. */
  #beginCall(manifest: Manifest, { undoes, runsOn }: RequestStep, request: RequestObservation, sentAt: number): void {
    this.#allowWrite();
    this.#unwrittenId = manifest.id;
    this.#core.histories.delayWrite(manifest.id);
    this.#manifest = manifest;
    this.#isHistoryHidden = request.parts === undefined;
    this.#wasRefused = false;
    this.#call = { sentAt, runsOn: undefined, firstAfter: [], undoes };
    if (runsOn !== undefined || (request.summary !== undefined && !undoes)) this.#runsOn(runsOn);
  }

  #tellCuts(step: RequestStep, request: RequestObservation, time: number, claim: number | undefined): void {
    const { manifest, continuation, confirmed, inference } = step;
    const { waiting, pins } = this.#core;
    if (confirmed)
      waiting.confirm(confirmed, manifest, this.#origin, () => restoredRecord(confirmed, manifest, request));
    const { match, isSameCaller } = continuation ?? {};
    if (match && (match.manifest.id === manifest.id || (isSameCaller && skipsTurns(match))))
      waiting.wentOn(match.manifest.id);
    if (!inference) return;
    const { record, mayLosePin } = inference.verdict;
    if (mayLosePin) this.#core.cannotInstrument(PIN_UNCHECKED);
    if (manifest.waiting)
      return void waiting.add(manifest, record, this.#origin, signsOfSideCall(manifest, request.parts ?? []));
    pins.warnOfUnmatched(request.pins);
    this.#core.inferred(record, time, manifest, this.#origin, claim);
  }

  /** A client further down may see a compaction item that the framework's own messages hide. */
  carries({ summary }: ModelRequest): void {
    if (!summary) return;
    this.#step(() => {
      if (this.#call.undoes || this.mark.compactionId !== undefined) return;
      const hash = hashOfSummary(summary);
      const found = findByIds(this.#core.histories.store, { origin: this.#origin, parts: undefined, summary: hash });
      this.#runsOn(found && summaryWith(found.manifest, hash)?.compactionId);
    });
  }

  /** The provider compacted, and then wrote its reply. */
  compactedBeforeReply(id: string, { effect }: CompactionFacts): void {
    this.#step(() => {
      // A transient edit serves this call alone, which is thus the first and the last after it.
      if (effect === 'transient') return this.#runsOn(id);
      this.#call = { ...this.#call, runsOn: id };
      this.mark.set(id);
    });
  }

  /** Whether the provider's count of this request shows that it has begun to cut the history, without saying so. */
  showsTruncation(usage: TokenUsage | undefined): boolean {
    const manifest = this.#instances.option('infer') === false ? undefined : this.#manifest;
    return manifest?.source === 'request' && isTruncated(manifest, usage?.inputTokens);
  }

  replied({ output, ...reply }: ModelReply): void {
    const observation = { items: output && itemsOf(output), pins: this.#pins(), ...reply };
    const environment = environmentOf(this.#instances);
    this.#step(() => {
      emit(this.#instances, {
        type: 'model_call',
        conversation: shownOwnerOf(this.#origin),
        framework: this.#origin.framework,
        model: reply.model,
        provider: this.provider,
        usage: reply.usage,
        output: observation.items,
        manifest: this.#manifest,
        isCompacted: this.mark.isCompacted,
        compactionId: this.mark.compactionId,
        isHistoryHidden: this.#isHistoryHidden,
        isStateShared: this.#core.histories.isShared,
      });
      this.#end((manifest, call) => {
        const step = stepForReply(this.#core.histories.store, manifest, call, observation, environment);
        guard(() => holdReply(this.#held, step.manifest, observation.items ?? []));
        return step;
      });
    });
  }

  failed(): void {
    this.#uncount?.();
    this.#step(() => this.#end(stepForFailure));
  }

  /** The provider would not take the request. Several layers may say so, also after it has ended. */
  refused(refusal: Refusal, model: string | undefined, sizes: OverflowSizes): void {
    this.#step(() => {
      if (this.#wasRefused) return;
      this.#wasRefused = true;
      const { framework } = this.#origin;
      const told = {
        conversationId: shownOwnerOf(this.#origin)?.id,
        compactionId: this.mark.compactionId,
        framework,
        model,
      };
      if (refusal === 'overflow') emit(this.#instances, { type: 'overflow', ...told, ...sizes });
      const { manifest } = this;
      if (manifest && manifest.id === this.#manifest?.id)
        this.#commit(stepForRefusal(manifest, this.#call, refusal === 'overflow'));
    });
  }

  dismissed(): void {
    this.#step(() => this.#end((manifest) => ({ manifest, findings: [] })));
  }

  /** After this call's earlier steps, in its own trace. */
  #step(work: () => void): void {
    context.with(this.#context, () => this.#core.histories.step(work, { call: this }));
  }

  #allowWrite(): void {
    if (this.#unwrittenId !== undefined) this.#core.histories.allowWrite(this.#unwrittenId);
    this.#unwrittenId = undefined;
  }

  #end(step: (manifest: Manifest, call: SentCall) => Step): void {
    this.mark.forgetSpans();
    this.#allowWrite();
    const { store } = this.#core.histories;
    const { manifest } = this;
    if (!manifest || !this.#manifest) return;
    if (manifest.id === this.#manifest.id) return void this.#commit(step(manifest, this.#call), this.#origin);
    const stored = store.get(this.#manifest.id);
    // Only the call that the history went on from can be the next one after a compaction.
    if (stored?.last?.id === manifest.last?.id)
      this.#commit(step(manifest, { ...this.#call, firstAfter: [], undoes: undefined }));
    // A compaction that ended meanwhile has replaced the context of this call. The next request will bring this reply,
    // which is then no sign of a call that nothing saw.
    else if (stored?.source === 'decision') store.save(changed(stored, { ending: stored.ending ?? 'unknown' }));
  }

  #commit(step: Step, origin?: Origin): void {
    const { manifest, findings } = this.#core.histories.commit(step, origin);
    this.#manifest = manifest;
    this.#core.found(findings, manifest, this.#origin);
  }

  #read(request: ModelRequest, origin: Origin): RequestObservation {
    const { context, parts, caller } = readContext(request);
    return {
      context,
      parts,
      caller,
      origin,
      summary: request.summary && hashOfSummary(request.summary),
      pins: this.#pins(),
      infers: this.#instances.option('infer') !== false,
    };
  }

  #notePins(pins: readonly Pin[], manifest: Manifest): void {
    for (const pin of pins) {
      const fate = notedOf(manifest.pins, pin)?.[1];
      if (fate) this.#core.pins.note(this.#instances, pin, fate !== 'lost');
    }
  }

  #pins(): Pin[] {
    return this.#instances.option('infer') === false ? [] : this.#instances.pinsOf(shownOwnerOf(this.#origin)?.id);
  }

  #runsOn(runsOn: string | undefined): void {
    const { last, waiting } = this.#manifest ?? {};
    const { firstAfter } = this.#call;
    const isFirst = last?.awaitsNextCall && last.id === runsOn;
    this.#call = { ...this.#call, runsOn, firstAfter: isFirst ? [...firstAfter, last.id] : firstAfter };
    // A cut that waits may never be told, so no span may point to it.
    if (!waiting || waiting.record.id !== runsOn) this.mark.set(runsOn);
  }
}
