// A request's context as parts and instructions. Entries that an earlier request had, byte for byte, are not read again.

import { partsOf, type SeenPart } from '../analysis/digest.js';
import { combine, hashOf } from '../analysis/hash.js';
import { once } from '../base/once.js';
import { itemsOf } from '../formats/history.js';
import { readContent } from '../formats/read-content.js';
import { type Item, type Part, wholeText } from '../model/item.js';
import type { DigestKind, Hash, PartDigest } from '../model/manifest.js';
import type { ModelRequest } from '../model/observation.js';
import { hashOfTexts, type Instructions, setupOf } from './instructions.js';
import type { RequestObservation } from './observation.js';
import type { ManifestReader } from './store.js';

/** A part whose digest is at hand, and whose content is read only if it is asked for. */
class KnownPart implements SeenPart {
  readonly hash: Hash;
  readonly kind: DigestKind;
  readonly startsItem: boolean;
  readonly #index: number;
  readonly #read: () => readonly SeenPart[];

  constructor({ hash, kind, startsItem }: PartDigest, index: number, read: () => readonly SeenPart[]) {
    this.hash = hash;
    this.kind = kind;
    this.startsItem = startsItem;
    this.#index = index;
    this.#read = read;
  }

  get part(): Part {
    return (this.#read()[this.#index] as SeenPart).part;
  }

  get item(): Item {
    return (this.#read()[this.#index] as SeenPart).item;
  }
}

/** Instructions whose texts are read only if they are asked for. */
class KnownInstructions implements Instructions {
  readonly hash: Hash;
  readonly setup: Hash;
  readonly #read: () => readonly string[];

  constructor(hash: Hash, setup: Hash, read: () => readonly string[]) {
    this.hash = hash;
    this.setup = setup;
    this.#read = read;
  }

  get texts(): readonly string[] {
    return this.#read();
  }
}

const instructionsIn = (items: readonly Item[]): string[] =>
  items
    .filter(({ role }) => role === 'instruction')
    .map(wholeText)
    .filter(Boolean);

export function readContext(
  { history, instructions, model, tools }: ModelRequest,
  store: ManifestReader,
): Pick<RequestObservation, 'items' | 'parts' | 'instructions' | 'list'> {
  const parts = readContent(instructions);
  const beside: Item[] = parts.length > 0 ? [{ role: 'instruction', parts, source: instructions }] : [];
  const knownKey = history?.known && hashOf(history.known.key);
  const earlier =
    knownKey === undefined ? undefined : store.find(knownKey, 1).find(({ list }) => list?.key === knownKey);
  const added = history ? itemsOf(history, earlier ? (history.known?.length ?? 0) : 0) : [];
  const listed = once(() => (history && earlier ? itemsOf(history) : added));
  const allParts = once(() => partsOf(listed()));
  const known = earlier?.parts
    .slice(0, earlier.list?.parts)
    .map((part, index): SeenPart => new KnownPart(part, index, allParts));
  const seen = history && (known ? known.concat(partsOf(added)) : allParts());

  const inList = hashOfTexts(instructionsIn(added), earlier?.list?.instructions);
  const besideList = hashOfTexts(instructionsIn(beside));
  const hash = inList && besideList ? combine(besideList, inList) : inList || besideList;
  const texts = once(() => instructionsIn([...beside, ...listed()]));
  return {
    items: () => [...beside, ...listed()],
    parts: seen,
    instructions: new KnownInstructions(hash, setupOf(model, tools), texts),
    list:
      history?.key === undefined
        ? undefined
        : { key: hashOf(history.key), parts: seen?.length ?? 0, instructions: inList },
  };
}
