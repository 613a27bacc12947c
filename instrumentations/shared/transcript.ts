// Tells the core the steps of a transcript: those of a file that is imported, and those of an agent in another process.

import {
  type CallStep,
  type Compaction,
  type CompactionFacts,
  type CompactionStep,
  type Context,
  historyOf,
  type Item,
  type Origin,
  type Reporter,
  type SentContext,
  type Step,
} from '../../src/observer/index.js';

/** A history that the core can follow from step to step. */
interface Branch {
  readonly name: string;
  /** The key of the compaction that it runs on. */
  compaction: string | undefined;
  lastRequest?: SentContext | undefined;
}

/** The same for every reader, so that a later one of the same session goes on with it. */
const FIRST_BRANCH = 'first';
const MAX_CONVERSATIONS = 64;

export class TranscriptSteps {
  readonly #reporter: Pick<Reporter, 'modelCall'>;
  readonly #branches = new Map<string, Branch>();

  constructor(reporter: Pick<Reporter, 'modelCall'>) {
    this.#reporter = reporter;
  }

  /** Of a conversation as it now stands. */
  originOf(step: Pick<Step, 'framework' | 'conversationId'>): Origin {
    return originOf(step, this.#branches.get(step.conversationId));
  }

  knows({ conversationId }: Step): boolean {
    return this.#branches.has(conversationId);
  }

  /** Lets go of the content that is kept to read the next request faster. */
  release(): void {
    for (const branch of this.#branches.values()) branch.lastRequest = undefined;
  }

  /** `origin` has what the transcript does not tell. */
  reportCall(step: CallStep, origin?: Origin): void {
    const { context, model, provider, usage, ending, output, error } = step;
    const branch = this.#branchOf(step, context);
    const history = context?.asHistory(branch.lastRequest);
    branch.lastRequest = history;
    const call = this.#reporter.modelCall({
      isTurn: true,
      isPast: true,
      model,
      provider,
      history,
      ...originOf(step, branch),
      ...origin,
    });
    if (error) call.failed(error);
    else
      call.replied({
        model,
        usage,
        ending,
        handle: origin?.follows,
        output: output && historyOf('parts' in output ? [output] : output, (item) => item),
      });
  }

  /** `begin` gives the compaction to end, which may have started long before. The sizes are the caller's to tell. */
  reportCompaction(step: CompactionStep, begin: (facts: CompactionFacts) => Compaction): void {
    const { before, after, facts } = step;
    const branch = this.#branchOf(step, before);
    branch.compaction = after?.compaction;
    branch.lastRequest = undefined;
    const compaction = begin({ ...originOf(step, branch), ...facts, effect: 'view', sourceId: step.keys[0] });
    const instructions = instructionsOf(step);
    if (before) compaction.setBefore([...instructions, ...before.items]);
    compaction.apply(after && [...instructions, ...after.items]);
  }

  /** A rewind to before a compaction begins a new history. In the old one it would read as a compaction that failed. */
  #branchOf({ conversationId, keys }: Step, context: Context | undefined): Branch {
    const known = this.#branches.get(conversationId);
    const goesOn = known && (!context || context.compaction === known.compaction);
    const branch = goesOn ? known : { name: known ? keys[0] : FIRST_BRANCH, compaction: context?.compaction };
    this.#branches.delete(conversationId);
    this.#branches.set(conversationId, branch);
    if (this.#branches.size > MAX_CONVERSATIONS) this.#branches.delete(this.#branches.keys().next().value as string);
    return branch;
  }
}

function instructionsOf({ instructions = {} }: CompactionStep): Item[] {
  const { systemPrompt = [], files = [], attached = [] } = instructions;
  return [...systemPrompt, ...files, ...attached].flatMap((text): Item[] =>
    text === '' ? [] : [{ role: 'instruction', parts: [{ kind: 'text', text }], source: text }],
  );
}

const originOf = (
  { framework, conversationId }: Pick<Step, 'framework' | 'conversationId'>,
  branch?: Branch,
): Origin => ({
  framework,
  conversation: { id: conversationId, branch: branch?.name ?? FIRST_BRANCH },
  thread: branch,
});
