import { type Statement, subjectsOf } from './statements.js';

const MIN_STATEMENTS = 10;
/** Of eleven real summaries, the one that described a long session as one question reflected a seventh. The next had twice that. */
const MAX_SHARE_REFLECTED = 0.2;

/**
 * Whether a summary reflects almost none of the statements that it took the place of. One is reflected if most of its
 * words are anywhere in the summary. Questions do not count: a good summary gives their answers.
 */
export function isUnrelated(summary: string, statements: readonly Statement[]): boolean {
  const told = statements.filter(({ kind }) => kind === 'rule' || kind === 'other');
  if (told.length < MIN_STATEMENTS) return false;
  const inSummary = subjectsOf(summary);
  const reflected = told.filter(({ text }) => {
    const subjects = [...subjectsOf(text)];
    return 2 * subjects.filter((stem) => inSummary.has(stem)).length > subjects.length;
  });
  return reflected.length <= MAX_SHARE_REFLECTED * told.length;
}
