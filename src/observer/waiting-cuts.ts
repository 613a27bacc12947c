// The cuts that this process has seen and not told yet. The engine keeps them in their manifests: see
// `engine/step/waiting.ts`. Here is what a manifest may not hold, and what tells them when no request does.

import { type Context, context, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { now } from '../base/clock.js';
import { guard } from '../base/guard.js';
import { stepForSilence } from '../engine/step/waiting.js';
import type { Hash, Manifest, WaitingCut } from '../model/manifest.js';
import type { Origin } from '../model/observation.js';
import type { CompactionRecord } from '../model/record.js';
import type { ShutdownHold } from '../sinks/shutdown-hold.js';
import type { Histories } from './histories.js';

/** A side call shows as one only when its user goes on, which may take some minutes. */
const MAX_WAIT_MS = 600_000;
/** Past this many, the oldest is told only if its history goes on. */
const MAX_WAITING = 4096;
const EXITS = ['beforeExit', 'exit'];

export type TellCut = (record: CompactionRecord, cut: WaitingCut, manifest: Manifest, origin: Origin) => void;

interface Pending {
  readonly manifestId: string;
  readonly cut: WaitingCut;
  readonly signs: readonly Hash[];
  /** Gone once it has been told. It may still turn out to have been a side call, and the next is then known for one. */
  untold?: { readonly record: CompactionRecord; readonly origin: Origin; readonly trace: Context } | undefined;
}

export class WaitingCuts {
  /** By the id of the history that each was cut from, the oldest first. */
  readonly #pending = new Map<string, Pending>();
  readonly #histories: Histories;
  readonly #shutdown: ShutdownHold;
  readonly #tell: TellCut;
  readonly #onExit = (): void => void guard(() => this.flush());
  #timer: NodeJS.Timeout | undefined;

  constructor(histories: Histories, shutdown: ShutdownHold, tell: TellCut) {
    this.#histories = histories;
    this.#shutdown = shutdown;
    this.#tell = tell;
  }

  /** `signs` go into the tally if it turns out to be a side call. */
  add(
    { id, waiting }: Manifest,
    record: CompactionRecord,
    { conversation, label }: Origin,
    signs: readonly Hash[],
  ): void {
    if (!waiting) return;
    const span = trace.getSpanContext(context.active());
    // The whole context would keep the app's request alive.
    const untold = {
      record,
      origin: { conversation, label },
      trace: span ? trace.setSpanContext(ROOT_CONTEXT, span) : ROOT_CONTEXT,
    };
    this.#pending.delete(waiting.parent.id);
    this.#pending.set(waiting.parent.id, { manifestId: id, cut: waiting, signs, untold });
    if (this.#pending.size > MAX_WAITING) this.#pending.delete(this.#pending.keys().next().value as string);
    if (this.#timer) return;
    this.#shutdown.take(this);
    for (const event of EXITS) process.prependListener(event as 'exit', this.#onExit);
    this.#wake(MAX_WAIT_MS);
  }

  /** A history has gone on as it was, so what was cut from it was a side call. */
  wentOn(manifestId: string): void {
    const pending = this.#pending.get(manifestId);
    if (!pending) return;
    this.#histories.store.noteSaid(pending.signs, []);
    this.#remove(manifestId);
  }

  /** Tells a cut that `manifest` goes on from. `restore` gives the record of one that another process saw. */
  confirm(cut: WaitingCut, manifest: Manifest, origin: Origin, restore: () => CompactionRecord): void {
    const pending = this.#pending.get(cut.parent.id);
    const untold = pending?.cut.record.id === cut.record.id ? pending.untold : undefined;
    this.#remove(cut.parent.id);
    context.with(untold?.trace ?? context.active(), () =>
      this.#tell(untold?.record ?? restore(), cut, manifest, untold?.origin ?? origin),
    );
  }

  /** With a shared state it tells nothing: an app may flush after each request, and another process will see the next. */
  flush(): void {
    if (!this.#histories.isShared) for (const pending of [...this.#pending.values()]) this.#settle(pending);
  }

  clear(): void {
    for (const id of this.#pending.keys()) this.#remove(id);
  }

  #settle(pending: Pending): void {
    const { manifestId, cut, signs, untold } = pending;
    if (!untold) return;
    const settle = (): void => {
      const step = stepForSilence(this.#histories.store, manifestId, cut.record.id, signs);
      if (!step) return;
      pending.untold = undefined;
      this.#histories.commit(step);
      context.with(untold.trace, () => this.#tell(untold.record, step.confirmed, step.manifest, untold.origin));
    };
    this.#histories.step(settle, {
      sought: () => ({ origin: {}, parts: undefined, ids: [manifestId, cut.parent.id] }),
    });
  }

  #wake(ms: number): void {
    const settleDue = (): void => {
      for (const [id, pending] of this.#pending) {
        const left = pending.cut.time + MAX_WAIT_MS - now();
        if (left > 0) return void this.#wake(left);
        guard(() => this.#settle(pending));
        this.#remove(id);
      }
    };
    this.#timer = setTimeout(settleDue, ms).unref();
  }

  #remove(parentId: string): void {
    this.#pending.delete(parentId);
    if (this.#pending.size > 0 || !this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const event of EXITS) process.off(event, this.#onExit);
    this.#shutdown.release(this);
  }
}
