// Which call of a layer further out a request belongs to. The async context only proposes one, since a queue between two
// layers runs a job in an earlier caller's context. Two layers saw the same call if they saw the same last messages.

import { isModelPart, type SeenPart } from '../engine/parts.js';
import type { Hash } from '../model/manifest.js';
import type { ModelRequest } from '../model/observation.js';

/** Of the calls that share one message, such as a greeting, only the oldest are compared. */
const MAX_COMPARED = 16;
/** A stream that nobody reads never ends. */
const MAX_OPEN = 2 ** 14;
const DEPTHS = { client: 1, wire: 2, socket: 3 } as const;

/** What is compared of a request. */
export interface Outline {
  /** The lower the layer, the greater. */
  readonly depth: number;
  /** For each of its last parts, its hash and any call id: layers spell a result differently, or give it no id. */
  readonly signs: readonly (readonly Hash[])[];
  /** Those of the model's last words, if it has any. */
  readonly answer: readonly Hash[] | undefined;
}

const signsOf = ({ hash, callId, part }: SeenPart): Hash[] => (part.id && callId ? [hash, callId] : [hash]);

export function outlineOf({ layer }: ModelRequest, parts: readonly SeenPart[]): Outline {
  const answer = parts.findLast(isModelPart);
  return { depth: layer ? DEPTHS[layer] : 0, signs: parts.map(signsOf), answer: answer && signsOf(answer) };
}

export interface Outer<Call> {
  readonly call: Call;
  /** The context proposed it, and the content bears that out better than it does any other. */
  readonly isCertain: boolean;
}

export class OpenCalls<Call extends { readonly hasFinalRequest: boolean }> {
  readonly #outlines = new Map<Call, Outline>();
  readonly #bySign = new Map<Hash, Set<Call>>();

  add(call: Call, outline: Outline): void {
    if (outline.depth === DEPTHS.socket) return;
    if (this.#outlines.size === MAX_OPEN) this.delete(this.#outlines.keys().next().value as Call);
    this.#outlines.set(call, outline);
    for (const sign of outline.signs.flat()) this.#bySign.set(sign, (this.#bySign.get(sign) ?? new Set()).add(call));
  }

  delete(call: Call): void {
    for (const sign of this.#outlines.get(call)?.signs.flat() ?? []) {
      const calls = this.#bySign.get(sign);
      if (calls?.delete(call) && calls.size === 0) this.#bySign.delete(sign);
    }
    this.#outlines.delete(call);
  }

  /** `proposed` is the open call in whose async context the request is made. */
  outerOf(inner: Outline, proposed: Call | undefined): Outer<Call> | undefined {
    const has = (call: Call, signs: readonly Hash[] = []): boolean =>
      signs.some((sign) => this.#bySign.get(sign)?.has(call));
    const shared = (call: Call): number => inner.signs.filter((signs) => has(call, signs)).length;
    const isKnown = (call: Call): boolean => Boolean(this.#outlines.get(call)?.signs.length && inner.signs.length);
    if (proposed && !isKnown(proposed)) return { call: proposed, isCertain: true };

    // Of two requests of one history, the later has all of the earlier's last messages, but another last answer.
    const fits = (call: Call): boolean => {
      const { depth, answer } = this.#outlines.get(call) as Outline;
      const hasSameAnswer = answer?.some((sign) => inner.answer?.includes(sign)) ?? !inner.answer;
      const asksSame = inner.signs.slice(-2).some((signs) => signs !== inner.answer && has(call, signs));
      return depth < inner.depth && hasSameAnswer && asksSame;
    };
    const others = this.#holding(inner.signs.slice(-2).flat()).filter((call) => call !== proposed && fits(call));
    const [best] = others.sort((one, other) => shared(other) - shared(one));
    const lead = proposed ? shared(proposed) - (best ? shared(best) : 0) : -1;
    if (best && lead < 0) return { call: best, isCertain: false };
    // Middleware may change anything, but a final request keeps its last answer, or at least its questions.
    const isOther =
      inner.answer &&
      proposed?.hasFinalRequest &&
      !has(proposed, inner.answer) &&
      2 * shared(proposed) < inner.signs.length;
    return !proposed || isOther ? undefined : { call: proposed, isCertain: lead > 0 };
  }

  #holding(signs: readonly Hash[]): Call[] {
    const calls = new Set<Call>();
    for (const sign of signs) {
      let left = MAX_COMPARED;
      for (const call of this.#bySign.get(sign) ?? []) if (calls.add(call) && --left === 0) break;
    }
    return [...calls];
  }
}
