// A request's context as parts and instructions. Entries that an earlier request had, byte for byte, are not read again.

import { once } from '../base/once.js';
import { itemsOf } from '../formats/history.js';
import { readContent } from '../formats/read-content.js';
import { type Item, type Part, wholeText } from '../model/item.js';
import type { DigestKind, Hash, PartDigest } from '../model/manifest.js';
import type { ModelRequest } from '../model/observation.js';
import type { RequestObservation } from './observation.js';
import { partsOf, type SeenPart } from './parts.js';
import type { ManifestReader } from './store/store.js';
import { combine, hashOf, shortHash } from './text/hash.js';

/** A part whose digest is at hand, and whose content is read only if it is asked for. */
class KnownPart implements SeenPart {
  readonly hash: Hash;
  readonly kind: DigestKind;
  readonly callId: number;
  readonly startsItem: boolean;
  readonly length: number;
  readonly marks: readonly number[];
  readonly #index: number;
  readonly #read: () => readonly SeenPart[];

  constructor(digest: PartDigest, index: number, read: () => readonly SeenPart[]) {
    this.hash = digest.hash;
    this.kind = digest.kind;
    this.callId = digest.callId;
    this.startsItem = digest.startsItem;
    this.length = digest.length;
    this.marks = digest.marks;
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

const instructionsIn = (items: readonly Item[]): string[] =>
  items
    .filter(({ role }) => role === 'instruction')
    .map(wholeText)
    .filter(Boolean);

const hashOfTexts = (texts: readonly string[], earlier: Hash = 0): Hash =>
  texts.reduce((all, text) => hashOf(text, all), earlier);

const hashOfName = (name: string | undefined): Hash => (name ? shortHash(hashOf(name)) : 0);

export function readContext(
  { history, instructions, api, model, tools }: ModelRequest,
  store: ManifestReader,
): Pick<RequestObservation, 'items' | 'parts' | 'caller' | 'list'> {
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
  return {
    items: () => [...beside, ...listed()],
    parts: seen,
    caller: {
      instructions: once(() => instructionsIn([...beside, ...listed()])),
      hash: inList && besideList ? combine(besideList, inList) : inList || besideList,
      setup: { api: hashOfName(api), model: hashOfName(model), tools: hashOfName(tools?.join()) },
    },
    list:
      history?.key === undefined
        ? undefined
        : { key: hashOf(history.key), parts: seen?.length ?? 0, instructions: inList },
  };
}
