import { guard } from '../base/guard.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../base/version.js';
import { locateList } from '../engine/locate/announced.js';
import { historiesOf } from '../engine/locate/history.js';
import type { Clues } from '../engine/observation.js';
import { lastPartsOf } from '../engine/parts.js';
import { stepForFork, stepForLook } from '../engine/step/list.js';
import { withoutSkips } from '../engine/step/skips.js';
import { claimOfMiss } from '../engine/store/claims.js';
import { itemsOf } from '../formats/history.js';
import type { CompactionInstrumentationConfig } from '../model/config.js';
import type { History, Item } from '../model/item.js';
import type { Finding, Hash, Manifest, Miss } from '../model/manifest.js';
import { type CompactionFacts, type ModelRequest, type Origin, shownOwnerOf } from '../model/observation.js';
import type { CompactionRecord } from '../model/record.js';
import { heldRequests } from '../sinks/archive/held-requests.js';
import { PendingRecords } from '../sinks/archive/pending-records.js';
import { emit } from '../sinks/dispatch.js';
import { type Instance, Instances } from '../sinks/instances.js';
import { ShutdownHold } from '../sinks/shutdown-hold.js';
import { type Adapter, type AdapterKit, entryOf, type ModuleExports } from './adapter.js';
import { AfterSend } from './after-send.js';
import { Ambient } from './ambient.js';
import type { Core } from './core.js';
import { environmentOf, Histories } from './histories.js';
import { Owners } from './owners/owners.js';
import type { Scope } from './patching/observe.js';
import { Patcher } from './patching/patcher.js';
import { PinsSeen } from './pins-seen.js';
import { ReportedCompaction } from './reported-compaction.js';
import type { Compaction, ModelCall, Reporter } from './reporter.js';
import { RunningCompaction } from './running-compaction.js';
import { RunningModelCall } from './running-model-call.js';
import { WaitingCuts } from './waiting-cuts.js';

/** The ways in which calls are seen. They come from further down, which knows the SDKs and the runtime. */
export interface Witnesses {
  readonly adapters: readonly Adapter[];
  /** It is called for each instance that joins. */
  watchTransports?(kit: AdapterKit): void;
  stopTransports?(): void;
  /** Hands the adapters' modules to the observer as the app loads them. */
  watchModules?(adapters: readonly Adapter[], observer: Observer): void;
}

const isProcessExiting = (): boolean => guard(() => Reflect.get(process, '_exiting')) === true;

/** What all instances in a process share: one set of patches and one memory, so that each compaction is told once. */
export class Observer implements Reporter, Core {
  readonly #afterSend = new AfterSend();
  readonly catchUp = this.#afterSend.catchUp;
  readonly owners = new Owners(this.catchUp);
  readonly ambient = new Ambient();
  readonly #shutdown: ShutdownHold = new ShutdownHold(
    () => this.#instances.providers,
    () => this.flush(),
  );
  readonly histories = new Histories({
    instances: () => this.#instances,
    shutdown: this.#shutdown,
    owners: this.owners,
    catchUp: this.catchUp,
    warn: (message) => this.cannotInstrument(message),
  });
  readonly waiting = new WaitingCuts(this.histories, this.#shutdown, (record, { time, findings }, manifest, origin) => {
    this.inferred(record, time, manifest, origin);
    this.found(findings, manifest, origin);
  });
  readonly pins = new PinsSeen();
  readonly pendingRecords = new PendingRecords(this.#shutdown);
  readonly #witnesses: Witnesses;
  readonly #patcher = new Patcher((handed, call) => this.owners.enter(handed, call));
  readonly #reached = new Set<Adapter>();
  readonly #said = new Set<string>();
  #instances = new Instances();
  #isWatching = false;
  #hasObserved = false;

  private constructor(witnesses: Witnesses) {
    this.#witnesses = witnesses;
    heldRequests().beforeDeletion = this.catchUp;
  }

  /** Found through a global, since the ESM and CommonJS builds of this package are two copies. */
  static shared(witnesses: Witnesses): Observer {
    // Other versions look for this name, to tell that they are not alone.
    const key = Symbol.for(`${PACKAGE_NAME}@${PACKAGE_VERSION}.hub`);
    if (!(key in globalThis)) Object.defineProperty(globalThis, key, { value: new Observer(witnesses) });
    return Reflect.get(globalThis, key);
  }

  get isEnabled(): boolean {
    return this.#instances.all.length > 0;
  }

  get infers(): boolean {
    return this.option('infer') !== false;
  }

  get hasObserved(): boolean {
    return this.#hasObserved;
  }

  hasReached(adapter: Adapter): boolean {
    return this.#reached.has(adapter);
  }

  isWanted({ optIn }: Adapter): boolean {
    return !optIn || this.option(optIn) === true;
  }

  join(instance: Instance): void {
    this.#instances = this.#instances.with(instance);
    this.#patcher.setActive(true);
    if (this.infers) guard(() => this.#witnesses.watchTransports?.({ patcher: this.#patcher, reporter: this }));
    if (this.#isWatching) return;
    this.#isWatching = true;
    guard(() => this.#witnesses.watchModules?.(this.#witnesses.adapters, this));
  }

  leave(instance: Instance): void {
    this.catchUp();
    this.#instances = this.#instances.without(instance);
    if (!this.option('archive')) heldRequests().clear();
    if (this.isEnabled) return;
    this.#patcher.setActive(false);
    this.#witnesses.stopTransports?.();
    // What happens from now on goes unseen, so nothing that is known could be trusted later.
    this.waiting.clear();
    this.histories.clear();
    this.pins.clear();
    this.owners.clear();
  }

  /** An adapter's late work may take a step. A step may make a record, which may then wait for the archive. */
  async flush(): Promise<void> {
    this.catchUp();
    guard(() => this.waiting.flush());
    await this.pendingRecords.flush();
    await this.histories.flush();
    await this.pendingRecords.flush();
  }

  /** Patches a module that the user handed over, and returns the wrappers for its exported functions. */
  patchByHand(exports: ModuleExports): ModuleExports {
    const adapters = this.#witnesses.adapters.filter((adapter) => guard(() => adapter.recognizes(exports)));
    if (adapters.length === 0) {
      const names = this.#witnesses.adapters.map(entryOf).join(', ');
      this.cannotInstrument(
        `manuallyInstrument was handed something that it does not know. Hand it a whole module, one of: ${names}.`,
      );
    }
    return Object.assign({}, ...adapters.map((adapter) => this.patch(adapter, exports)));
  }

  patch(adapter: Adapter, exports: ModuleExports): ModuleExports | undefined {
    this.#reached.add(adapter);
    try {
      return adapter.patch(exports, { patcher: this.#patcher, reporter: this });
    } catch (fault) {
      if (!this.isWanted(adapter)) return undefined;
      const cause = fault instanceof Error ? fault.message : 'unknown cause';
      this.cannotInstrument(
        `${adapter.name} is not shaped as expected (${cause}), so its compactions may not be reported. ` +
          `Upgrade ${PACKAGE_NAME}, or use a version that its docs list as tested.`,
      );
      return undefined;
    }
  }

  /** The app has loaded a version that is too old to patch. */
  passOver(adapter: Adapter): void {
    this.#reached.add(adapter);
  }

  /** `caller` is the instance whose own method was called: its settings come first. */
  evaluate(facts: CompactionFacts, caller?: Instance, history?: History): Compaction {
    this.#hasObserved = true;
    const { compaction } = this.ambient.current;
    const named = this.owners.named(facts, () => lastPartsOf(history));
    const instances = caller ? this.#instances.with(caller) : this.#instances;
    return new RunningCompaction(this, instances, named, { outer: compaction?.asOuterOf(named) });
  }

  modelCall(request: ModelRequest): ModelCall {
    this.#hasObserved = true;
    return new RunningModelCall(this, this.#instances, request);
  }

  afterSend(work: () => void): () => void {
    return this.#afterSend.prepare(this.owners.asOnThisStack(work));
  }

  scopePutOff(putOff: () => Scope | undefined): Scope {
    return { run: (work) => this.ambient.within({ putOff }, work) };
  }

  isAwaitedRequest(layer: ModelRequest['layer']): boolean {
    return this.ambient.current.call?.takeRequestAt(layer) === true;
  }

  beginRun(run: object): void {
    this.owners.beginRun(run);
  }

  carryingOwner(fields: object | undefined): object | undefined {
    return this.owners.carrying(fields);
  }

  mayBeFork(facts: Origin, items: readonly Item[]): void {
    guard(() => {
      const origin = this.owners.named(facts);
      const { histories } = this;
      const sought = (): Clues => this.histories.cluesOf(origin, items);
      const fork = (): void => {
        const step = stepForFork(histories.store, sought(), environmentOf(this.#instances));
        if (step) histories.commit(step);
      };
      histories.step(fork, { sought });
    });
  }

  waitFor(work: Promise<unknown>): void {
    this.pendingRecords.addWrite(work);
  }

  noteSending(provider?: string): void {
    this.ambient.current.call?.noteSending(provider);
  }

  missed({ hash, identifiers, ...miss }: Omit<Miss, 'type'>, conversationId: string | undefined): void {
    emit(this.#instances, { type: 'miss', ...miss, conversationId });
  }

  found(findings: readonly Finding[], manifest: Manifest, origin: Origin): void {
    const { histories } = this;
    const conversation = shownOwnerOf(origin);
    for (const finding of findings) {
      const tell = (): void => {
        if (finding.type === 'next_call') emit(this.#instances, { ...finding, conversationId: conversation?.id });
        else if (histories.isNewMiss(finding, manifest)) this.missed(finding, conversation?.id);
      };
      const claim = finding.type === 'miss' ? histories.unlessOwn(claimOfMiss(finding)) : undefined;
      histories.whenSaved(manifest.id, (isFirst) => isFirst && tell(), claim);
    }
  }

  option<Name extends keyof CompactionInstrumentationConfig>(name: Name): CompactionInstrumentationConfig[Name] {
    return this.#instances.option(name);
  }

  inferred(record: CompactionRecord, time: number, { id }: Manifest, origin: Origin, claim?: Hash): void {
    const tell = (): void => new ReportedCompaction(this, this.#instances, {}).inferred(record, time, origin);
    this.histories.whenSaved(id, (isFirst) => isFirst && guard(tell), claim);
  }

  endSkips(facts: CompactionFacts): void {
    const { histories } = this;
    const sought = (): Clues => this.histories.cluesOf(facts, undefined);
    const end = (): void => {
      const { store } = histories;
      const bound = store.get(histories.boundTo(facts.thread) ?? '');
      for (const manifest of bound ? [bound] : historiesOf(store, sought()))
        if (manifest.skips) store.save(withoutSkips(manifest, facts));
    };
    histories.step(end, { sought, isMinor: true });
  }

  /** A hand-written compactor was shown this history, and left it. */
  lookedAt(facts: Origin, history: History): void {
    const named = this.owners.named(facts, () => lastPartsOf(history));
    const [items, environment] = [itemsOf(history), environmentOf(this.#instances)];
    const sought = (): Clues => this.histories.cluesOf(named, items);
    const look = (): void => {
      const clues = sought();
      const located = locateList(this.histories.store, clues);
      const origin = this.histories.owned(named, clues.parts, located.match);
      this.histories.noticeOthers(clues, located.match);
      const step = stepForLook(located, { ...clues, origin }, environment);
      if (!step) return;
      const { findings, manifest } = this.histories.commit(step, origin);
      this.found(findings, manifest, origin);
    };
    this.histories.step(look, { sought, isMinor: true });
  }

  cannotInstrument(message: string, isExiting = isProcessExiting()): void {
    if (this.#said.has(message)) return;
    this.#said.add(message);
    emit(this.#instances, { type: 'problem', message });
    // Not through `diag`, which is silent by default: silence would read as "nothing was forgotten".
    const text = `${PACKAGE_NAME}: ${message}`;
    const details = { code: 'OTEL_COMPACTION' };
    // `emitWarning` waits for the next tick, which an exiting process does not have.
    if (isExiting) guard(() => process.emit('warning', Object.assign(new Error(text), details, { name: 'Warning' })));
    else guard(() => process.emitWarning(text, details));
  }
}
