// Where each finding happened, so that it can link to its rows and the page can be sure to hold them.

import { entryOf } from '../../../base/lists.js';
import { isTroubled, occurrencesIn } from '../findings.js';
import type { Compaction, Conversation, Finding, Report } from '../model.js';
import { rowsOf } from '../rows.js';

export interface Place {
  readonly conversation: Conversation;
  readonly anchor: string;
  /** Absent for a finding of the conversation as a whole. */
  readonly compaction?: Compaction;
  readonly number?: number;
}

/** For one finding. */
const MAX_PLACES = 200;
const MAX_PLACES_IN_WINDOW = 5;

const keyOf = ({ kind, name }: Pick<Finding, 'kind' | 'name'>): string => `${kind} ${name}`;

/** Made of numbers only, since it goes into a URL. */
export const anchorOf = (conversationIndex: number, number?: number): string =>
  `c${conversationIndex + 1}${number === undefined ? '' : `-${number}`}`;

export class Places {
  readonly #byFinding = new Map<string, Place[]>();
  readonly #partial = new Set<string>();
  readonly #linked = new Set<Conversation | Compaction>();

  constructor({ conversations }: Report) {
    for (const [index, conversation] of conversations.entries()) {
      const unplaced = new Set(conversation.findings.map(keyOf));
      for (const { number: first, compactions } of rowsOf(conversation.compactions)) {
        const counts = new Map<string, number>();
        for (const [at, compaction] of compactions.entries()) {
          const number = first + at;
          for (const key of new Set(isTroubled(compaction) ? occurrencesIn(compaction).map(keyOf) : [])) {
            const count = (counts.get(key) ?? 0) + 1;
            counts.set(key, count);
            unplaced.delete(key);
            if (count > MAX_PLACES_IN_WINDOW) this.#partial.add(key);
            else this.#add(key, { conversation, compaction, number, anchor: anchorOf(index, number) });
          }
        }
      }
      for (const key of unplaced) this.#add(key, { conversation, anchor: anchorOf(index) });
    }
  }

  of(finding: Finding): readonly Place[] {
    return this.#byFinding.get(keyOf(finding)) ?? [];
  }

  isPartial(finding: Finding): boolean {
    return this.#partial.has(keyOf(finding));
  }

  isLinked(target: Conversation | Compaction): boolean {
    return this.#linked.has(target);
  }

  #add(key: string, place: Place): void {
    const places = entryOf(this.#byFinding, key, () => []);
    if (places.length === MAX_PLACES) return void this.#partial.add(key);
    places.push(place);
    this.#linked.add(place.conversation);
    if (place.compaction) this.#linked.add(place.compaction);
  }
}
