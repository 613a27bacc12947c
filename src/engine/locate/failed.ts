// A summariser that failed leaves no words to find it by. It is known by what it has just been shown.

import type { Manifest } from '../../model/manifest.js';
import { shownIn } from '../judge/shown.js';
import { isModelPart, isText } from '../parts.js';
import { MAX_CANDIDATES, type ManifestReader } from '../store/store.js';
import { FAILED_KEY } from './keys.js';
import { goneIn, type Match, sentAt } from './match.js';
import { isNote } from './notes.js';
import { promptOfCalls } from './summarizers.js';

/** Whether a cut that has no summary was to have had one. */
export function hasSummarizerFailed(store: ManifestReader, match: Match): boolean {
  const { manifest: history, fates } = match;
  const hasJustLooked = (call: Manifest): boolean =>
    call.sources?.includes(history.id) === true &&
    sentAt(call) >= sentAt(history) &&
    (call.caller?.hash !== history.caller?.hash || !call.parts.some(isModelPart));
  const wasShownWhatIsGone = (call: Manifest): boolean => {
    const prompt = promptOfCalls(store, [call]);
    const wasShown = shownIn(prompt);
    // A guard is shown what is kept as well.
    const kept = history.parts.filter((part, at) => fates[at] === 'kept' && isModelPart(part));
    if (kept.some(shownIn(prompt, 'every'))) return false;
    const gone = goneIn(match).filter((part) => !isNote(part));
    return gone.filter(wasShown).length >= 2 && !gone.some((part) => isText(part) && wasShown(part) === false);
  };
  return store.find(FAILED_KEY, MAX_CANDIDATES).filter(hasJustLooked).some(wasShownWhatIsGone);
}
