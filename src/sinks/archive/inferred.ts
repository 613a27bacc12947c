// From the requests that are held to what an inferred compaction lost.

import { partsOf } from '../../analysis/digest.js';
import type { Continuation } from '../../conversation/continuation.js';
import type { Past } from '../../conversation/decision-step.js';
import type { Inference } from '../../conversation/infer.js';
import type { LostItem as LostDigests } from '../../conversation/loss.js';
import type { RequestObservation } from '../../conversation/observation.js';
import type { RequestStep } from '../../conversation/request-step.js';
import type { ManifestReader } from '../../conversation/store.js';
import { shownTo } from '../../conversation/summarizer.js';
import { asSummary, type Item, wholeText } from '../../model/item.js';
import type { Manifest, PartDigest } from '../../model/manifest.js';
import type { Origin } from '../../model/observation.js';
import type { Instances } from '../instances.js';
import { bytesIn, hasHashes, heldItem, heldItems } from './held-items.js';
import { type HeldItem, type HeldRequest, heldRequests, isSameScope, scopesOf } from './held-requests.js';
import type { LostItem } from './writer.js';

interface Step extends Pick<RequestStep, 'manifest' | 'retired'> {
  readonly loss?: { readonly continuation: Continuation; readonly inference: Inference } | undefined;
}

/** A call in flight. It keeps nothing alive, so that the cap covers all that is held. */
interface HeldCall {
  readonly manifestId: string;
  readonly request: WeakRef<HeldRequest>;
}

/** Call it while the store still has the manifests that the step retires. Gives what `holdReply` needs. */
export function holdRequest(
  instances: Instances,
  store: ManifestReader,
  request: RequestObservation,
  { manifest, retired, loss }: Step,
): HeldCall | undefined {
  if (!request.infers || !instances.option('archive')) return undefined;
  const all = heldRequests();
  const earlier = all.request(loss?.continuation.match.manifest.id ?? manifest.id);
  const items = heldItems(request.parts ?? [], earlier?.items);
  const instructionsHash = request.instructions.hash;
  const instructions =
    earlier?.instructionsHash === instructionsHash
      ? earlier.instructions
      : request.items().flatMap((item) => (item.role === 'instruction' ? [heldItem(item)] : []));
  const { conversation, possibleOwners } = request.origin;
  const held: HeldRequest = {
    owner: { conversation, possibleOwners },
    sentAt: Date.now(),
    instructionsHash,
    instructions,
    items,
    reply: [],
    bytes: bytesIn(instructions) + bytesIn(items),
  };
  if (loss) holdLoss(store, loss.continuation, loss.inference, earlier, held);
  for (const id of retired) all.delete(id);
  all.set(manifest.id, held);
  return { manifestId: manifest.id, request: new WeakRef(held) };
}

/** `manifest` is the one that has the reply. */
export function holdReply(call: HeldCall | undefined, manifest: Manifest, items: readonly Item[]): void {
  const held = call?.request.deref();
  // Otherwise it has been deleted meanwhile.
  if (!call || !held || !heldRequests().request(call.manifestId)) return;
  const reply = heldItems(partsOf(items));
  heldRequests().set(manifest.id, { ...held, reply, bytes: held.bytes + bytesIn(reply) });
}

/** For a loss that is shown by the list that an SDK gives its compactor, and not by a request. */
export function holdLossBefore(
  store: ManifestReader,
  { match }: Past,
  inference: Inference,
  list: readonly Item[],
  { conversation, possibleOwners }: Origin,
): void {
  const earlier = match && heldRequests().request(match.manifest.id);
  if (!match || !earlier) return;
  const items = heldItems(partsOf(list));
  const now = { ...earlier, owner: { conversation, possibleOwners }, items, bytes: bytesIn(items) };
  holdLoss(store, { match, isDoubtful: false }, inference, earlier, now);
}

function holdLoss(
  store: ManifestReader,
  { summary }: Continuation,
  { record, lost: digests, manifest }: Inference,
  before: HeldRequest | undefined,
  after: HeldRequest,
): void {
  const inLast = finderIn(before ? [...before.items, ...before.reply] : []);
  // Where another process made the last request, a summariser here may have been sent the same items.
  const others = digests.every(inLast)
    ? []
    : (summary?.summarizers ?? []).flatMap(({ call }) => heldRequests().request(call.id) ?? []);
  const inOthers = finderIn(others.flatMap(({ items }) => items));
  const sources = [...(before ? [before] : []), ...others];
  if (sources.length === 0) return;
  const { instructions = [] } = before ?? {};
  const wasShown = summary?.summarizers.map(({ call }) => shownTo(store, call)) ?? [];
  const unsummarized = new Set<unknown>();
  let bytes = after.bytes;
  const lost = digests.flatMap((each): LostItem[] => {
    const held = inLast(each) ?? inOthers(each);
    if (!held) return [];
    const item = each.parts.some(isSummary) ? asSummary(held.item) : held.item;
    if (!each.parts.some((part) => wasShown.some((shows) => shows(part)))) unsummarized.add(item.source);
    bytes += held.bytes;
    return [{ item, fate: each.fate }];
  });

  // Instructions are also rewritten for other reasons, such as today's date. That is no loss.
  const lostSummaries = digests.filter(({ fate, parts }) => fate === 'removed' && parts.some(isSummary)).length;
  const heldSummary = (record.removed?.summary ?? 0) > lostSummaries;
  const left = new Set(after.instructions.map(({ item }) => wholeText(item)));
  const dropped =
    heldSummary || record.lostPins || left.size < instructions.length
      ? instructions.filter(({ item }) => !left.has(wholeText(item)))
      : [];

  const summaries = new Set(manifest.parts.filter(isSummary).map(({ hash }) => hash));
  const context = [...after.instructions, ...after.items].map(({ item, hashes }) =>
    hashes.some((hash) => summaries.has(hash)) ? asSummary(item) : item,
  );
  heldRequests().set(record.id, {
    owner: sources.reduce((all, { owner }) => ownerOfBoth(owner, all), after.owner),
    sentAt: Math.min(...sources.map(({ sentAt }) => sentAt)),
    isWhole: lost.length === digests.length,
    bytes: bytes + bytesIn(dropped),
    lost: [
      ...dropped.map(({ item }): LostItem => ({ item: heldSummary ? asSummary(item) : item, fate: 'removed' })),
      ...lost,
    ],
    aftermath: {
      previousId: record.previousId,
      summary: record.part.content ?? undefined,
      context,
      unsummarized: wasShown.length > 0 ? unsummarized : undefined,
      lostPins: record.lostPins,
      earlierSummaries: digests.flatMap(({ parts }) => parts.filter(isSummary)),
    },
  });
}

const isSummary = ({ kind }: PartDigest): boolean => kind === 'summary';

/** By its place, since equal items may differ in what the model does not read, and else by its content. */
function finderIn(items: readonly HeldItem[]): (lost: LostDigests) => HeldItem | undefined {
  const byPlace = new Map<number, HeldItem>();
  let place = 0;
  for (const held of items) {
    byPlace.set(place, held);
    place += held.hashes.length;
  }
  const byHash = new Map(items.map((held) => [held.hashes[0], held]));
  return ({ at, parts }) => [byPlace.get(at), byHash.get(parts[0]?.hash)].find((held) => hasHashes(held, parts));
}

/** An entry has content of two requests, so it has an owner only if both certainly had that one. */
function ownerOfBoth(one: HeldRequest['owner'], other: HeldRequest['owner']): HeldRequest['owner'] {
  const [first, second] = [scopesOf(one), scopesOf(other)];
  const scopes = [...first, ...second.filter((scope) => !first.some((each) => isSameScope(each, scope)))];
  const isCertain =
    !one.possibleOwners && !other.possibleOwners && scopes.length === first.length && scopes.length === second.length;
  return isCertain ? other : { possibleOwners: scopes };
}
