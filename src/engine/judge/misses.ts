// Signs that something forgotten was needed: a tool brings it back, or the user gives it again.

import { asPassages } from '../../model/item.js';
import type { Forgotten, Miss, PartDigest } from '../../model/manifest.js';
import { hashesOf, type SeenPart } from '../parts.js';
import { hashOf } from '../text/hash.js';
import { hashesIn } from '../text/identifier-loss.js';
import { identifiersMissingFrom } from '../text/identifiers.js';
import { refetched } from '../text/result-sketch.js';
import { resultSketchesOf } from './forgotten.js';

/** The SDKs' own tools that hand over or end a run. Their results are nothing that was forgotten. */
const CONTROL_TOOL = /^(?:transfer_to_.+|consolidate_context|exit_loop)$/;
/** A longer message has a document or retrieved passages in it, which the user did not type. */
const MAX_TYPED_LENGTH = 2000;

/**
 * The misses among the last of `parts`, which are new and have the digests `added`. `sent` is what the model had before
 * it when it asked for them.
 */
export function missesIn(
  known: readonly Forgotten[],
  sent: readonly PartDigest[],
  parts: readonly SeenPart[],
  added: readonly PartDigest[],
): { misses: Miss[]; forgotten: readonly Forgotten[] } {
  const misses: Miss[] = [];
  let forgotten = known;
  if (known.length === 0) return { misses, forgotten };
  added.forEach(({ kind, sketch, tokens, length }, index) => {
    if (sketch === '') return;
    const at = parts.length - added.length + index;
    if (kind === 'result') {
      const { part } = parts[at] as SeenPart;
      const held = (): string[] =>
        resultSketchesOf([...sent.filter(({ isUnsent }) => !isUnsent), ...added.slice(0, index)]);
      const found = refetched(part.text, known, held);
      if (!found) return;
      const call = parts.findLast((each, place) => place < at && each.kind === 'call' && each.part.id === part.id);
      const toolName = part.toolName ?? call?.part.toolName;
      if (CONTROL_TOOL.test(toolName ?? '')) return;
      const refetchedTokens = Number.isNaN(tokens) ? undefined : Math.round(found.share * tokens);
      const hash = hashOf(sketch);
      misses.push({
        type: 'miss',
        missType: 'repeated_tool_call',
        compactionId: found.compaction,
        toolName,
        refetchedTokens,
        hash,
      });
    } else if (kind === 'user' && length <= MAX_TYPED_LENGTH) {
      const given = new Set(
        hashesIn(sketch).filter((hash) => forgotten.some((each) => each.identifiers.includes(hash))),
      );
      if (given.size === 0) return;
      // A tool or the model may have brought it back meanwhile.
      const hashes = hashesOf([...sent, ...added]);
      const earlier = new Set(parts.slice(0, at).flatMap(({ hash, item }) => (hashes.has(hash) ? item : [])));
      earlier.delete((parts[at] as SeenPart).item);
      const missing = identifiersMissingFrom(asPassages([...earlier]), given);
      const loser = forgotten.findLast(({ identifiers }) => identifiers.some((hash) => missing?.has(hash)));
      if (loser) {
        const identifiers = loser.identifiers.filter((hash) => missing?.has(hash));
        misses.push({
          type: 'miss',
          missType: 'repeated_by_user',
          compactionId: loser.compaction,
          hash: hashOf(sketch),
          identifiers,
        });
      }
      forgotten = forgotten.map((each) => ({
        ...each,
        identifiers: each.identifiers.filter((hash) => !given.has(hash)),
      }));
    }
  });
  return { misses, forgotten };
}
