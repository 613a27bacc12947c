// From the requests that are held to what an inferred compaction lost.

import { once } from '../../base/once.js';
import type { LostItem as LostDigests } from '../../engine/judge/cut.js';
import type { Located } from '../../engine/locate/announced.js';
import type { RequestObservation } from '../../engine/observation.js';
import { isBlank, partsOf } from '../../engine/parts.js';
import type { Inference } from '../../engine/step/infer.js';
import type { RequestStep } from '../../engine/step/request.js';
import { withFirstParts } from '../../formats/first-parts.js';
import { asSummary, type Item, type Part, wholeText } from '../../model/item.js';
import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import type { Origin } from '../../model/observation.js';
import type { Instances } from '../instances.js';
import { beginsAs, type LostItem } from './entry.js';
import { byPlace, bytesIn, heldItem, heldItems } from './held-items.js';
import { type HeldItem, type HeldRequest, heldRequests } from './held-requests.js';

/** A call in flight. It keeps nothing alive, so that the cap covers all that is held. */
interface HeldCall {
  readonly manifestId: string;
  readonly request: WeakRef<HeldRequest>;
}

/** Gives what `holdReply` needs. */
export function holdRequest(
  instances: Instances,
  request: RequestObservation,
  { manifest, retired = [], continuation, inference }: RequestStep,
): HeldCall | undefined {
  if (!request.infers || !instances.option('archive')) return undefined;
  const all = heldRequests();
  all.limitTo(instances.option('maxHeldBytes'));
  const earlier = all.request(continuation?.match.manifest.id ?? manifest.id);
  const items = heldItems(request.parts ?? [], earlier, continuation?.match.origins);
  const instructionsHash = request.caller.hash;
  const instructions =
    earlier?.instructionsHash === instructionsHash
      ? earlier.instructions
      : request.caller.items().map((item) => heldItem(item));
  const { conversation, isUnowned } = request.origin;
  const held: HeldRequest = {
    owner: { conversation, isUnowned },
    sentAt: Date.now(),
    instructionsHash,
    instructions,
    items,
    reply: [],
    bytes: bytesIn(instructions) + bytesIn(items),
  };
  const lostBytes = inference
    ? holdLoss(inference, continuation?.summary?.summarizers?.manifests ?? [], earlier, held)
    : 0;
  // While a cut waits, its loss shares these items with the request before, and they take their room only once.
  if (earlier && lostBytes > 0 && manifest.waiting)
    all.set(manifest.waiting.parent.id, { ...earlier, bytes: Math.max(0, earlier.bytes - lostBytes) });
  for (const id of retired) all.delete(id);
  all.set(manifest.id, held);
  return { manifestId: manifest.id, request: new WeakRef(held) };
}

/** `manifest` is the one that has the reply. */
export function holdReply(call: HeldCall | undefined, manifest: Manifest, items: readonly Item[]): void {
  const held = call?.request.deref();
  const now = call && heldRequests().request(call.manifestId);
  if (!held || !now || now.isDeleted) return;
  const reply = heldItems(partsOf(items).filter(({ part }) => !isBlank(part)));
  heldRequests().set(manifest.id, { ...held, reply, bytes: held.bytes + bytesIn(reply) });
}

/** For a loss that is shown by the list that an SDK gives its compactor, and not by a request. */
export function holdLossBefore(
  { match }: Located,
  inference: Inference,
  list: readonly Item[],
  { conversation, isUnowned }: Origin,
): void {
  const earlier = match && heldRequests().request(match.manifest.id);
  if (!match || !earlier) return;
  const items = heldItems(partsOf(list));
  const now = { ...earlier, owner: { conversation, isUnowned }, items, bytes: bytesIn(items) };
  holdLoss(inference, [], earlier, now);
}

/** Gives the bytes of the items that were lost. */
function holdLoss(
  { verdict, lost: all, manifest, notesInFront }: Inference,
  summarizers: readonly Manifest[],
  before: HeldRequest | undefined,
  after: HeldRequest,
): number {
  const { record } = verdict;
  const digests = all.filter(({ at }) => at >= 0);
  const inLast = finderIn(before ? [...before.items, ...before.reply] : []);
  // Where another process made the last request, a summariser here may have been sent the same items.
  const others = digests.every(inLast) ? [] : summarizers.flatMap(({ id }) => heldRequests().request(id) ?? []);
  const inOthers = finderIn(others.flatMap(({ items }) => items));
  const sources = [...(before ? [before] : []), ...others];
  if (sources.length === 0) return 0;
  const { instructions = [] } = before ?? {};
  const unsummarized = new Set<unknown>();
  let bytes = 0;
  const lost = digests.flatMap((each): LostItem[] => {
    const held = inLast(each) ?? inOthers(each);
    if (!held) return [];
    const item = each.parts.some(isSummary) ? asSummary(held.item) : held.item;
    if (each.isUnsummarized) unsummarized.add(item.source);
    bytes += held.bytes;
    return [{ item, fate: each.fate }];
  });

  // Instructions are also rewritten for other reasons, such as today's date. That is no loss.
  const heldSummary = digests.length < all.length;
  const left = new Set(after.instructions.map(({ item }) => wholeText(item)));
  const dropped =
    heldSummary || record.lostPins || left.size < instructions.length
      ? instructions.filter(({ item }) => !left.has(wholeText(item)))
      : [];

  // An app may send the last turn that it has summarised once more, and drop it then.
  const wasSummarizedBefore = record.strategy === 'truncate' && all.every(({ parts }) => parts.every(wasSummarized));
  const summaries = new Set(manifest.parts.filter(isSummary).map(({ hash }) => hash));
  const context = [...after.instructions, ...after.items].map(({ item, hashes }) =>
    hashes.some((hash) => summaries.has(hash)) ? asSummary(item) : item,
  );
  heldRequests().set(record.id, {
    owner: after.owner,
    sentAt: Math.min(...sources.map(({ sentAt }) => sentAt)),
    isWhole: lost.length === digests.length || before?.isDeleted === true,
    bytes: after.bytes + bytes + bytesIn(dropped),
    lost: [
      ...dropped.map(({ item }): LostItem => ({ item: heldSummary ? asSummary(item) : item, fate: 'removed' })),
      ...lost,
    ],
    aftermath: {
      previousId: record.previousId,
      summary: record.part.content ?? undefined,
      added: record.part.content ? undefined : insertedIn(after.items.slice(notesInFront), sources),
      context,
      unsummarized: verdict.unsummarized || wasSummarizedBefore ? unsummarized : undefined,
      lostPins: record.lostPins,
      earlierSummaries: all.flatMap(({ parts }) => parts.filter(isSummary)),
    },
  });
  return bytes;
}

/** What is new and yet stands before something old. Whatever follows that is the next turn. */
function insertedIn(items: readonly HeldItem[], earlier: readonly HeldRequest[]): Part[] {
  const known = new Set<Hash>();
  for (const { items, reply } of earlier)
    for (const { hashes } of items.concat(reply)) for (const hash of hashes) known.add(hash);
  const isOld = ({ hashes }: HeldItem): boolean => hashes.some((hash) => known.has(hash));
  const isMessage = ({ item }: HeldItem): boolean =>
    item.parts.every(({ kind }) => kind === 'text' || kind === 'media');
  const oldParts = once(() => earlier.flatMap((each) => each.items.flatMap(({ item }) => item.parts)));
  // The last question may have been sent with passages or a template around it.
  const questions = earlier.flatMap(
    ({ items }) => items.findLast(({ item }) => item.role === 'user')?.item.parts ?? [],
  );
  const isNew = ({ kind, text, blob }: Part): boolean =>
    kind === 'media'
      ? !oldParts().some((old) => old.kind === kind && old.blob === blob)
      : !oldParts().some((old) => beginsAs(old.text, text)) && !questions.some((old) => old.text.includes(text));
  // The app's note may share its message with a reminder that stays.
  return items
    .slice(0, Math.max(0, items.findLastIndex(isOld)))
    .filter((each) => isMessage(each) && !each.hashes.every((hash) => known.has(hash)))
    .flatMap(({ item }) => item.parts.filter(isNew));
}

/** What came in with a summary was not seen entering the history, and no summariser was shown it. */
const wasSummarized = ({ isSummarized, seenAt }: PartDigest): boolean => isSummarized && !Number.isNaN(seenAt);

const isSummary = ({ kind }: PartDigest): boolean => kind === 'summary';

/** By its place, since equal items may differ in what the model does not read, and else by its content. */
function finderIn(items: readonly HeldItem[]): (lost: LostDigests) => HeldItem | undefined {
  const places = byPlace(items);
  const byHash = once(() => new Map(items.map((held) => [held.hashes[0], held])));
  return ({ at, parts }) => {
    const opensWithThem = (held: HeldItem | undefined): held is HeldItem =>
      held !== undefined && parts.every(({ hash }, index) => hash === held.hashes[index]);
    const held = opensWithThem(places[at]) ? places[at] : byHash().get(parts[0]?.hash);
    if (!opensWithThem(held)) return undefined;
    // The request for a summary may have joined the history's last message.
    const hasMore = held.hashes.length > parts.length && held.hashes.length === held.item.parts.length;
    return hasMore ? { ...held, item: withFirstParts(held.item, parts.length) } : held;
  };
}
