import { fieldsOf, isFields } from '../../base/values.js';
import type { ConversationRef } from '../../model/observation.js';

/** Where the SDKs' options hold a message list. */
const LISTS = ['messages', 'input', 'prompt', 'items'];
/** Where they hold anything that belongs to one conversation. */
const FIELDS = ['session', 'configurable', ...LISTS];

/** What an SDK's method was called on and with. */
export type Handed = readonly unknown[];

export const sessionIn = (handed: Handed): object | undefined =>
  handed.map((value) => fieldsOf(value).session).find(isFields);

export const listIn = (handed: Handed): readonly unknown[] | undefined =>
  handed.flatMap((value) => [value, ...LISTS.map((name) => fieldsOf(value)[name])]).find(Array.isArray);

/** The objects whose owner the user has named with `setOwner`. */
export class NamedOwners {
  readonly #key = Symbol('otel-compaction.owner');
  #byObject: WeakMap<object, ConversationRef> | undefined;

  get isEmpty(): boolean {
    return this.#byObject === undefined;
  }

  set(target: object, ref: ConversationRef): void {
    this.#byObject ??= new WeakMap();
    this.#byObject.set(target, ref);
    // LangChain hands on only copies of a config's `configurable`. A symbol is copied along, and is in no JSON.
    const { configurable } = fieldsOf(target);
    if (isFields(configurable)) Reflect.set(target, 'configurable', { ...configurable, [this.#key]: ref });
  }

  find(handed: Handed): ConversationRef | undefined {
    const byObject = this.#byObject;
    if (!byObject) return undefined;
    for (const value of handed) {
      for (const part of [value, ...FIELDS.map((name) => fieldsOf(value)[name])]) {
        const ref = typeof part === 'object' && part && (byObject.get(part) ?? Reflect.get(part, this.#key));
        if (ref) return ref;
      }
    }
    return undefined;
  }
}
