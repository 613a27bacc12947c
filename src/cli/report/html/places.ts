// Where each finding happened, so that it can link to its rows and the page can be sure to hold them.

import { occurrencesIn } from '../findings.js';
import type { Compaction, Conversation, Finding, Report } from '../model.js';
import { entryOf } from '../values.js';

export interface Place {
  readonly conversation: Conversation;
  readonly anchor: string;
  /** Absent for a finding of the conversation as a whole. */
  readonly compaction?: Compaction;
  readonly number?: number;
}

/** For one finding. */
const MAX_PLACES = 200;

const keyOf = ({ kind, name }: Pick<Finding, 'kind' | 'name'>): string => `${kind} ${name}`;

/** Made of numbers only, since it goes into a URL. */
export const anchorOf = (conversationIndex: number, number?: number): string =>
  `c${conversationIndex + 1}${number === undefined ? '' : `-${number}`}`;

export class Places {
  readonly #byFinding = new Map<string, Place[]>();
  readonly #linked = new Set<Conversation | Compaction>();

  constructor({ conversations }: Report) {
    for (const [index, conversation] of conversations.entries()) {
      const unplaced = new Set(conversation.findings.map(keyOf));
      for (const [at, compaction] of conversation.compactions.entries()) {
        for (const key of new Set(occurrencesIn(compaction).map(keyOf))) {
          unplaced.delete(key);
          this.#add(key, { conversation, compaction, number: at + 1, anchor: anchorOf(index, at + 1) });
        }
      }
      for (const key of unplaced) this.#add(key, { conversation, anchor: anchorOf(index) });
    }
  }

  of(finding: Finding): readonly Place[] {
    return this.#byFinding.get(keyOf(finding)) ?? [];
  }

  isFull(finding: Finding): boolean {
    return this.of(finding).length === MAX_PLACES;
  }

  isLinked(target: Conversation | Compaction): boolean {
    return this.#linked.has(target);
  }

  #add(key: string, place: Place): void {
    const places = entryOf(this.#byFinding, key, () => []);
    if (places.length === MAX_PLACES) return;
    places.push(place);
    this.#linked.add(place.conversation);
    if (place.compaction) this.#linked.add(place.compaction);
  }
}
