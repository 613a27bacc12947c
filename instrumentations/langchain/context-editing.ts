import type { BaseMessage } from 'langchain';
import { Snapshot } from '../../src/formats/snapshot.js';
import { type AdapterKit, type CompactionFacts, fieldsOf, readItems } from '../../src/observer/index.js';
import { originOf } from './origin.js';
import { judge, type Trigger } from './trigger.js';

export interface ContextEditingOptions {
  readonly edits?: readonly object[];
}

export type ClearToolUsesEdit = new () => { readonly trigger: Trigger };

interface Request {
  readonly model: unknown;
  readonly messages: BaseMessage[];
  readonly state: { readonly messages: BaseMessage[] };
  readonly runtime: object;
}

type HookArgs = [request: Request, callModel: (request: Request) => unknown];

export function watchContextEditing(
  middleware: object,
  options: ContextEditingOptions | undefined,
  BuiltInEdit: ClearToolUsesEdit,
  { patcher, reporter }: AdapterKit,
): void {
  const edits = options?.edits ?? [new BuiltInEdit()];
  const triggerFacts = ({ model, messages }: Request): CompactionFacts =>
    edits.every((edit) => edit instanceof BuiltInEdit)
      ? judge(
          edits.flatMap((edit) => edit.trigger),
          model,
          { messages: messages.length },
        ).facts
      : { trigger: 'custom' };

  patcher.method<unknown, HookArgs>(middleware, 'wrapModelCall', (_, [request, callModel]) => {
    const { messages, state, runtime } = request;
    // A user's edit may assign to a message where the built-in one replaces it.
    const before = new Snapshot(messages, 1);
    const clearedBefore = countCleared(messages);
    const facts = triggerFacts(request);
    // The edits change the list in place. That is the state's own, unless a middleware further out made a copy.
    const effect = messages === state.messages ? 'write' : 'transient';
    const compaction = reporter.evaluate({ ...originOf(runtime), effect });
    let hasEdited = false;

    const editsEnded = patcher.wrap(callModel, () => {
      hasEdited = true;
      const isSame = before.isKeptIn(messages);
      // The built-in edit drops results that have no call, whatever its trigger says.
      if (isSame || facts.trigger === 'custom' || countCleared(messages) > clearedBefore) compaction.learn(facts);
      if (isSame) return void compaction.decline();

      const after = readItems(messages);
      compaction.setBefore(readItems(before.restore().entries));
      // The edited list is checkpointed when the model has answered, so it is the model's call that waits.
      const waitFor = compaction.preserve(after);
      compaction.apply(after);
      return { waitFor };
    });
    return {
      args: [request, editsEnded],
      scope: compaction,
      threw(error) {
        if (hasEdited) return;
        compaction.learn(facts);
        compaction.setBefore(readItems(before.restore().entries));
        compaction.fail(error);
      },
    };
  });
}

const countCleared = (messages: readonly BaseMessage[]): number =>
  messages.filter((message) => fieldsOf(message.response_metadata).context_editing).length;
