import {
  at,
  type Compaction,
  type CompactionStep,
  type Origin,
  type Reporter,
  type Step,
} from '../../src/observer/index.js';
import { TranscriptSteps } from '../shared/transcript.js';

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
}

/** Tells the core what one query did, each thing at the time at which it happened. */
export class QueryReport {
  readonly #reporter: Reporter;
  readonly #steps: TranscriptSteps;
  readonly #id = crypto.randomUUID();

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
    this.#steps = new TranscriptSteps(reporter);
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
      if (step.type === 'compaction') this.#compaction(step, known);
      else at(step.time, () => this.#steps.reportCall(step, this.#originOf(step, known)));
    }
    this.#steps.release();
  }

  #compaction(step: CompactionStep, known: Known): void {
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

  /** A history is followed by its items. Where those are unknown, nothing can have come between two steps of one query. */
  #originOf(step: Step, { agentName }: Known): Origin {
    const hasItems = step.type === 'call' ? step.context : step.before;
    return { run: this, agentName, follows: hasItems ? undefined : `${this.#id} ${step.conversationId}` };
  }
}
