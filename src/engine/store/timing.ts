import type { Manifest } from '../../model/manifest.js';
import { findMatch, historiesOf } from '../locate/history.js';
import { lacksCall, skipsTurns } from '../locate/match.js';
import type { Clues } from '../observation.js';
import { isModelPart } from '../parts.js';
import type { ManifestReader } from './store.js';

/** How a step stands to what other processes have written. */
export interface Timing {
  /** A turn before it is missing, and may be on its way to the store. */
  readonly isEarly?: boolean | undefined;
  /** How far its history has come. */
  readonly revision?: number | undefined;
  /** Its history, where that has gone on elsewhere since `time`, and so is no longer its past. */
  readonly overtakenBy?: Manifest;
}

/** Where no request is seen, there are turns between any two steps. */
export function timingOf(store: ManifestReader, clues: Clues, time: number, seesRequests: boolean): Timing {
  if (!clues.parts) return {};
  const match = findMatch(store, clues);
  if (!match) {
    const [known] = historiesOf(store, clues);
    return { isEarly: seesRequests && known && clues.parts.some(isModelPart), revision: known?.revision };
  }
  const { manifest, isRewound } = match;
  if (isRewound && (manifest.parts.at(-1)?.seenAt ?? 0) > time) return { overtakenBy: manifest };
  return { isEarly: seesRequests && (skipsTurns(match) || lacksCall(match, clues)), revision: manifest.revision };
}
