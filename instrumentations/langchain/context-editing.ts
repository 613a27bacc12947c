import type { BaseMessage } from 'langchain';
import {
  type AdapterKit,
  type CompactionFacts,
  fieldsOf,
  type Item,
  readItem,
  readItems,
} from '../../src/observer/index.js';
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
    const before = snapshotOf(messages);
    const facts = triggerFacts(request);
    // The edits change the list in place. That is the state's own, unless a middleware further out made a copy.
    const effect = messages === state.messages ? 'write' : 'transient';
    const compaction = reporter.evaluate({ ...originOf(runtime), effect });
    let hasEdited = false;

    const editsEnded = patcher.wrap(callModel, () => {
      hasEdited = true;
      const isSame = before.isSameAs(messages);
      // The built-in edit drops results that have no call, whatever its trigger says.
      if (isSame || facts.trigger === 'custom' || before.wasClearedIn(messages)) compaction.learn(facts);
      if (isSame) return void compaction.decline();

      const after = readItems(messages);
      compaction.setBefore(before.read());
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
        compaction.setBefore(before.read());
        compaction.fail(error);
      },
    };
  });
}

interface Snapshot {
  isSameAs(messages: readonly BaseMessage[]): boolean;
  wasClearedIn(messages: readonly BaseMessage[]): boolean;
  read(): Item[];
}

/** Keeps references and reads no text. A user's edit may assign to a message where the built-in one replaces it. */
function snapshotOf(messages: readonly BaseMessage[]): Snapshot {
  const originals = [...messages];
  const copies = messages.map((message) => ({ ...message }) as BaseMessage);
  const isUnedited = (copy: BaseMessage, message: BaseMessage | undefined): boolean =>
    copy.content === message?.content && fieldsOf(copy).tool_calls === fieldsOf(message).tool_calls;
  const countCleared = (list: readonly BaseMessage[]): number =>
    list.filter((message) => fieldsOf(message.response_metadata).context_editing).length;
  return {
    isSameAs: (now) => now.length === copies.length && copies.every((copy, index) => isUnedited(copy, now[index])),
    wasClearedIn: (now) => countCleared(now) > countCleared(copies),
    read: () =>
      readItems([...copies.entries()], ([index, copy]) => {
        const original = originals[index] as BaseMessage;
        // With its class, a copy turns into JSON as the message did.
        return readItem(
          isUnedited(copy, original) ? original : Object.setPrototypeOf(copy, Object.getPrototypeOf(original)),
        );
      }),
  };
}
