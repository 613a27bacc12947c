// An app may fold a history into one message by itself. What it has copied there is kept, and the rest is lost.

import type { Manifest, PartDigest } from '../../model/manifest.js';
import type { Fate } from '../diff.js';
import { quotedIn } from '../judge/shown.js';
import { mayBeSameOwner, ownerOf, type RequestObservation } from '../observation.js';
import { hashesOf, isModelPart, isQuestion } from '../parts.js';
import { likenessOf } from './caller.js';
import { type Match, matchAt } from './match.js';
import { atEitherEnd, type QuotesAt } from './summary.js';

/** It must have the last two replies whole. */
function fatesIn(history: Manifest, text: string, { parts = [] }: RequestObservation): Fate[] | undefined {
  const [isWhole, isMostly, sent] = [quotedIn(text, 'every'), quotedIn(text, 'half'), hashesOf(parts)];
  const replies = history.parts.filter(({ kind }) => kind === 'reply').slice(-2);
  if (replies.length < 2 || replies.some((reply) => isWhole(reply) === false)) return undefined;
  // A question may have lost the tags around it. The calls and results of one tool resemble each other.
  const isCopied = (part: PartDigest): boolean => (isQuestion(part) ? isMostly : isWhole)(part) !== false;
  return history.parts.map((part) => (sent.has(part.hash) || isCopied(part) ? 'kept' : 'removed'));
}

/** The history comes with its caller's own instructions, and a message behind it. A judge has its task in the same text. */
export function foldOf(request: RequestObservation, quotesAt: QuotesAt): Match | undefined {
  const { parts = [], caller, origin } = request;
  if (caller.hash === 0 || parts.some(isModelPart)) return undefined;
  const isOwn = (history: Manifest): boolean =>
    !history.dropsReplies &&
    likenessOf(history.caller, caller) === 'same' &&
    mayBeSameOwner(history.owner, ownerOf(origin.conversation));
  for (const [at, { part }] of atEitherEnd([...parts.slice(0, -1).entries()].filter(([, each]) => isQuestion(each)))) {
    const history = quotesAt(at).find(({ writer, isExact }) => isExact && isOwn(writer))?.writer;
    const fates = history && fatesIn(history, part.text, request);
    if (!fates) continue;
    const old = history.parts.map(({ hash }) => hash);
    const origins = [...parts.slice(0, at).map(({ hash }) => old.indexOf(hash)), old.length - 1];
    return { ...matchAt(history, parts, { oldEnd: old.length, end: at + 1 }), fates, origins, isIntact: false };
  }
  return undefined;
}
