// What the readers of most agents share: one conversation, whose context grows until a compaction replaces it.

import type { Item } from '../../model/item.js';
import { Context, type Entry } from './context.js';
import type { CallStep, CompactionStep, Instructions, Step } from './steps.js';

type Told<Kind extends Step, Own extends keyof Kind> = Omit<
  Kind,
  'type' | 'framework' | 'conversationId' | 'keys' | Own
> & {
  /** The same for a copy of this step, as in a fork, and different from that of any other step of any session. */
  readonly key: string;
};

/** These readers never look for an entry by its row. */
export const entryOf = (item: Item): Entry => ({ item, rowIds: [''] });

export class Session {
  /** For a sub-agent's, see `subagentId`. */
  id = '';
  folder: string | undefined;
  instructions: Instructions | undefined;
  /** Set it for a change that is no compaction, such as a rewind. */
  context: Context | undefined = Context.of([]);
  readonly #steps: Step[] = [];

  constructor(readonly framework: Step['framework']) {}

  add(item: Item | undefined): void {
    if (item) this.context = this.context?.with(entryOf(item));
  }

  /** A call, by default on the context as it is. It does not add the reply. */
  call({ key, ...told }: Told<CallStep, 'context'> & Partial<Pick<CallStep, 'context'>>): void {
    this.#steps.push({ type: 'call', ...this.#origin(key), context: this.context, ...told });
  }

  /** `left` is the whole new context, with the summary, if that is known. */
  compact(
    left: readonly Entry[] | undefined,
    { key, ...told }: Told<CompactionStep, 'before' | 'after' | 'rowId' | 'folder' | 'instructions'>,
  ): void {
    const { context: before, folder, instructions } = this;
    const after = left && Context.of(left, key);
    this.context = after;
    this.#steps.push({
      type: 'compaction',
      ...this.#origin(key),
      rowId: undefined,
      before,
      after,
      folder,
      instructions,
      ...told,
    });
  }

  /** The steps since it was last asked. */
  take(): Step[] {
    return this.#steps.splice(0);
  }

  #origin(key: string): Pick<Step, 'framework' | 'conversationId' | 'keys'> {
    return { framework: this.framework, conversationId: this.id, keys: [key] };
  }
}
