import {
  at,
  type Compaction,
  type CompactionStep,
  type Origin,
  type Reporter,
  type Step,
} from '../../src/observer/index.js';
import { TranscriptSteps } from '../shared/transcript.js';
import { withSystemPrompt } from './system-prompt.js';

/** A compaction that the messages showed to begin. */
export interface Started {
  readonly compaction: Compaction;
  readonly sessionId: string;
  readonly time: number;
}

export interface Known {
  readonly started?: Started | undefined;
  readonly tokensAfter?: number | undefined;
  readonly agentName?: string | undefined;
  readonly isSubagent?: boolean;
}

/** Tells the core what one query did, each thing at the time at which it happened. */
export class QueryReport {
  readonly #reporter: Reporter;
  readonly #steps: TranscriptSteps;
  readonly #id = crypto.randomUUID();
  #systemPrompt: readonly string[];

  constructor(reporter: Reporter, systemPrompt: readonly string[]) {
    this.#reporter = reporter;
    this.#steps = new TranscriptSteps(reporter);
    this.#systemPrompt = systemPrompt;
    reporter.beginRun(this);
  }

  /** Pins and an archive would then do nothing, and their silence would read as "nothing was lost". */
  lacksTranscript(): void {
    const unserved = [
      [this.#reporter.option('pinned') ?? []].flat().length > 0 && 'pins are not checked',
      this.#reporter.option('archive') && 'nothing is archived',
    ].filter(Boolean);
    if (unserved.length > 0)
      this.#reporter.cannotInstrument(
        `The Claude Agent SDK's messages do not say what a compaction removes, so where its transcript cannot be read, ${unserved.join(' and ')}. ` +
          'Leave persistSession on, run its program on this machine, and await flush() before process.exit().',
      );
  }

  /** The app may keep the query, and with it this object. */
  ended(): void {
    this.#systemPrompt = [];
  }

  start(sessionId: string, time: number): Started {
    const origin = this.#steps.originOf({ framework: 'claude_agent_sdk', conversationId: sessionId });
    const compaction = this.#reporter.evaluate({ ...origin, run: this, strategy: 'summarize', effect: 'view' });
    at(time, () => compaction.start());
    return { compaction, sessionId, time };
  }

  steps(steps: readonly (readonly [Step, Known])[]): void {
    for (const [told, known] of steps) {
      // An app may give the program another name to write in its rows.
      const step = { ...told, framework: 'claude_agent_sdk' } as const;
      this.#noteFork(step);
      if (step.type === 'compaction')
        this.#compaction(withSystemPrompt(step, known.isSubagent ? [] : this.#systemPrompt), known);
      else at(step.time, () => this.#steps.reportCall(step, this.#originOf(step, known)));
    }
    this.#steps.release();
  }

  #compaction(step: CompactionStep, known: Known): void {
    if (!step.before) this.lacksTranscript();
    const { started, tokensAfter: after } = known;
    const { time = Date.now(), durationMs, tokensBefore: before } = step;
    const own = { ...this.#originOf(step, known), providerTokens: before ? { before, after } : undefined };
    at(started && durationMs !== undefined ? started.time + durationMs : time, () =>
      this.#steps.reportCompaction(step, (facts) => {
        const compaction = started?.compaction ?? this.#reporter.evaluate({ ...facts, ...own });
        compaction.learn({ ...facts, ...own });
        if (durationMs !== undefined) at(time - durationMs, () => compaction.start());
        return compaction;
      }),
    );
  }

  /** A query's first step may be in a fork, which goes on from what another session's compaction left. */
  #noteFork(step: Step): void {
    const context = step.type === 'call' ? step.context : step.before;
    if (!context || context.compaction === undefined || this.#steps.knows(step)) return;
    this.#reporter.mayBeFork({ ...this.#steps.originOf(step), run: this }, context.items);
  }

  /** A history is followed by its items. Where those are unknown, nothing can have come between two steps of one query. */
  #originOf(step: Step, { agentName }: Known): Origin {
    const hasItems = step.type === 'call' ? step.context : step.before;
    return { run: this, agentName, follows: hasItems ? undefined : `${this.#id} ${step.conversationId}` };
  }
}
