import { fieldsOf, isFields } from '../../base/values.js';
import type { ConversationRef } from '../../model/observation.js';

/** Where the SDKs' options hold a message list. */
const LISTS = ['messages', 'input', 'prompt', 'items', 'contents'];
/** Where they hold anything that belongs to one conversation. */
const FIELDS = ['session', 'configurable', ...LISTS];
/** LangChain hands on only copies of a config's `configurable`. A symbol is copied along, and is in no JSON. */
const OWNER = Symbol.for('otel-compaction.owner');

/** What an SDK's method was called on and with. */
export type Handed = readonly unknown[];

export const listIn = (handed: Handed): readonly unknown[] | undefined =>
  handed.flatMap((value) => [value, ...LISTS.map((name) => fieldsOf(value)[name])]).find(Array.isArray);

/** A copy of an object, whose own copies have this owner too. */
export const withOwner = (fields: object | undefined, owner: ConversationRef): object => ({
  ...fields,
  [OWNER]: owner,
});

/** The objects that are known to be one conversation's. */
export class NamedObjects {
  readonly #owners = new WeakMap<object, ConversationRef>();

  set(target: object, owner: ConversationRef): void {
    this.#owners.set(target, owner);
    const { configurable } = fieldsOf(target);
    if (isFields(configurable)) Reflect.set(target, 'configurable', withOwner(configurable, owner));
  }

  find(handed: Handed): ConversationRef | undefined {
    for (const value of handed) {
      for (const part of [value, ...FIELDS.map((name) => fieldsOf(value)[name])]) {
        const owner = typeof part === 'object' && part && (this.#owners.get(part) ?? Reflect.get(part, OWNER));
        if (owner) return owner;
      }
    }
    return undefined;
  }
}
