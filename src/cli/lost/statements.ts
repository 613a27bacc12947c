// Cuts what a user wrote into statements, and ranks them. The lists of words here only put them in order.

import { NOT, stemsOf } from '../../engine/match/stems.js';
import { folded, sentencesOf, wordsOf } from '../../engine/match/words.js';
import { identifiersIn } from '../../engine/text/identifiers.js';

/** In the order in which they are listed. A `rule` reads as a standing rule, a decision or a fact about the user. */
export const KINDS = ['rule', 'other', 'question', 'chatter', 'pasted'] as const;

export interface Statement {
  readonly text: string;
  readonly kind: (typeof KINDS)[number];
  /** How much it reads as a rule. */
  readonly weight: number;
}

const STANDING =
  /\b(?:always|never|from now on|going forward|every time|whenever|nunca|siempre|sempre|jamais|toujours|nie(?:mals)?|immer)\b|никогда|всегда|不要|必须|总是|禁止|必ず|ないで|항상|절대/g;
const FIRM = /\b(?:must(?:nt)?|dont|do not|make sure|ensure|remember|avoid|prefer|only)\b/g;
const ABOUT_USER =
  /\b(?:i(?: am|['’]?m| have(?! a feeling| no idea)| live| work| use| like| hate| cant| cannot)|we (?:are|use)|(?:my|our)(?: \S+){1,3} (?:is|are)|call me|allerg\w+)\b/g;
const DECIDED =
  /\b(?:should(?:nt)?|keep|use|for now|default|instead|rather|go with|stick|i think|i want|i feel|skip|leave|stop|no|not|too much|without)\b/g;
const WEIGHTS = [
  [STANDING, 6],
  [FIRM, 3],
  [ABOUT_USER, 3],
  [DECIDED, 2],
] as const;
const MIN_RULE_WEIGHT = 2;

const ASKING = /[?？]\W*$/;
const POLITE_REQUEST = /^\W*(?:please|(?:can|could|would|will) (?:you|we))\b/;
/** In characters. People seldom type more, so the weak signs of a rule count for less. */
const LONGEST_TYPED = 600;
/** Prose of more than this was pasted. */
const LONGEST_PROSE = 3000;
const MIN_STEMS = 2;

const FENCE = /^\s*(?:```|~~~)/;
const MACHINE_LINE = /^\s*(?:\[?\d{2,4}[-:]\d\d[-:]\d\d|at \S+.*:\d|[$+|] |@@|[{}\]])|[{};]\s*$/;
export const TAG_AT_EDGE = /^\s*<[\w-]+>|<\/[\w-]+>\s*$/g;
const BULLET = /^\s*(?:[-*•>]|\d{1,2}[.)])\s+/;
/** Where an editor has wrapped a sentence. */
const SOFT_BREAK = /(?<=[^\n]{60}[\p{L},])\r?\n(?=\p{Ll})/gu;

function isMachineLine(line: string): boolean {
  const signs = line.match(/[^\p{L}\p{M}\s]/gu)?.length ?? 0;
  return MACHINE_LINE.test(line) || (line.length > 40 && signs > line.length / 2);
}

function statementOf(text: string, blockLength: number): Statement {
  const plain = folded(text);
  const signs = WEIGHTS.reduce((sum, [words, each]) => sum + each * new Set(plain.match(words)).size, 0);
  const weight = (blockLength > LONGEST_TYPED ? signs / 2 : signs) + Number(identifiersIn(text, 1).length > 0);
  const isAsking = ASKING.test(plain.replace(/\([^()]*\)/g, ''));
  if (isAsking && !(POLITE_REQUEST.test(plain) && plain.search(STANDING) >= 0))
    return { text, kind: 'question', weight };
  const stems = stemsOf(plain).length;
  if (weight >= MIN_RULE_WEIGHT && stems > 0 && wordsOf(plain).length > 1) return { text, kind: 'rule', weight };
  return { text, kind: stems < MIN_STEMS ? 'chatter' : blockLength > LONGEST_PROSE ? 'pasted' : 'other', weight };
}

/** A sentence is one statement, and so is a whole block of code or of a log. */
export function statementsIn(typed: string): Statement[] {
  const blocks: { isPasted: boolean; lines: string[] }[] = [];
  let isFenced = false;
  for (const line of typed.replace(SOFT_BREAK, ' ').split(/\r?\n/)) {
    if (FENCE.test(line)) isFenced = !isFenced;
    if (FENCE.test(line) || line.trim() === '') continue;
    const isPasted = isFenced || isMachineLine(line);
    if (blocks.at(-1)?.isPasted !== isPasted) blocks.push({ isPasted, lines: [] });
    blocks.at(-1)?.lines.push(line);
  }
  return blocks.flatMap(({ isPasted, lines }): Statement[] => {
    if (isPasted) return [{ text: lines.join('\n'), kind: 'pasted', weight: 0 }];
    const length = lines.reduce((sum, line) => sum + line.length, 0);
    const sentences = lines.flatMap((line) => sentencesOf(line.replace(TAG_AT_EDGE, '').replace(BULLET, '')));
    return sentences.map((text) => statementOf(text, length));
  });
}

/** The stems that say what a text is about. */
export const subjectsOf = (text: string): Set<string> =>
  new Set(stemsOf(folded(text)).filter((stem) => stem !== NOT && !/\d/.test(stem)));

export const byRank = (one: Statement, other: Statement): number =>
  KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind) || other.weight - one.weight;
