import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { matcherOf } from '../../src/engine/match/match.js';
import { Reading } from '../../src/engine/match/reading.js';

const find = (fact, text, type = 'summary') => matcherOf(fact)(new Reading({ type, text }));
const fateOf = (...sought) => {
  const match = find(...sought);
  return !match ? 'lost' : match.isReworded ? 'reworded' : 'kept';
};

const files = Array.from({ length: 20 }, (_, n) => `module${n}.md`).join(', ');

it.each([
  ['Never book a red-eye', '{"note":"never  book a\\nRED-EYE"}', 'kept'],
  ['“don’t touch the cafe’s menu!”', "Don't touch the Café's menu.", 'kept'],
  ['dont deploy', "Please don't deploy today", 'kept'],
  ['crème brûlée', 'Creme brulee for two', 'kept'],
  ['花生', '我对花生过敏', 'kept'],
  ['🥜', 'No 🥜 please', 'kept'],
  ['When you name a colour, use the hex code, not the word', 'Colours are to be written in hex.', 'lost'],
  ['When you name a colour, use the hex code, not the word', 'The user wants hex codes.', 'reworded'],
  ['If you write dates, use ISO, not local formats', 'The user prefers ISO.', 'reworded'],
  ['If you write dates, use ISO, not local formats', 'The ISO image was built.', 'lost'],
  ['If you write dates, use ISO, not local formats', 'Wrote the dates for the release.', 'lost'],
  ['Sign each commit (the auditors check, and they are strict)', 'Commits are signed.', 'reworded'],
  ["don't fix anything", 'The user said not to fix it yet.', 'reworded'],
  ["don't fix anything", 'Linter errors fixed', 'lost'],
  ["don't fix anything", 'Not sure of the cause, but the linter and parser errors are fixed', 'lost'],
  ['Never push to the main branch', 'Pushed the fix to the main branch.', 'lost'],
  ['No, push to the main branch', 'Pushed the fix to the main branch.', 'reworded'],
  ["I'm allergic to peanuts", 'The user is not allergic to peanuts.', 'lost'],
  ['deploy on a Friday', 'No deploys on Fridays.', 'reworded'],
  ['Send the invoice to Anna, not to Bob', 'The invoice is sent to Bob, not to Anna.', 'lost'],
  ['Never book a flight before 9', 'Flights are booked before 9.', 'lost'],
  ['keine Hotels mit Teppich', 'Hotels mit Teppich bitte', 'lost'],
  ['娘は肉を食べません', '娘は肉を食べます', 'lost'],
  ['Please review module7.md for problems', `Reviewed ${files} and found no problems.`, 'reworded'],
  ['Please review module77.md for problems', `Reviewed ${files} and found no problems.`, 'lost'],
  ['Do not review module7.md', `Reviewed ${files} but not the tests.`, 'lost'],
  ['read in full', 'Already done. Full check next.', 'lost'],
  ['Write it in C++', 'Write it in C.', 'lost'],
  ['Stop the billing job. Then email Dana.', 'The billing job must be stopped.', 'lost'],
  ['peanut', 'She cannot eat peanuts.', 'reworded'],
  ['peanut allergy', 'The guest is allergic to peanuts.', 'reworded'],
  ['Always reply in formal German', '- Replies should be in German (formal).', 'reworded'],
  ['Do not push to the main branch', 'Pushing directly to main is forbidden.', 'reworded'],
  ['The budget is 1,500 euros', 'Budget: 1500 euros at most.', 'reworded'],
  ['Ship order AB-20417 by Friday', 'Order AB-20417 has to be shipped before Friday.', 'reworded'],
  ['Stop the billing job. Then email Dana.', 'The billing job must be stopped. Dana gets an email.', 'reworded'],
  ['我对花生过敏', '用户对花生过敏，需要注意。', 'reworded'],
  ['ピーナッツのアレルギーがあります', 'ユーザーはピーナッツアレルギーです。', 'reworded'],
  ['땅콩 알레르기가 있어요', '사용자는 땅콩에 알레르기를 가지고 있다.', 'reworded'],
  ['The budget is 500 euros', 'The budget is 5000 euros.', 'lost'],
  ['The dose is 2.5 mg daily', 'The dose is 5.2 mg daily.', 'lost'],
  ['Ship order AB-20417 by Friday', 'Ship order CD-20417 by Friday.', 'lost'],
  ['Only edit src/app/main.ts today', 'Only edit src/app/index.ts today, the main file.', 'lost'],
  ['Keep the user_id column', 'Keep the user column and its id.', 'lost'],
  ['peanut allergy', 'He likes peanuts.\nHis cat has an allergy.', 'lost'],
  ['You may skip the slow tests, but never skip the linter', 'The slow tests and the linter may be skipped.', 'lost'],
  [
    'You may skip the slow tests, but never skip the linter',
    'Slow tests may be skipped. Do not skip linting or the linter.',
    'reworded',
  ],
  ['Buses are fine for us, but no taxis at night', 'Buses are fine for them.', 'lost'],
  ["Sorry, but don't book a red-eye", 'The user said not to book red-eyes.', 'reworded'],
  ['You can edit the tests, but ask first', 'May edit the tests after asking.', 'reworded'],
  ["Look at the kiln timer but don't change anything", 'The user is looking at the kiln timer.', 'lost'],
  ["Draft the emails, don't send them", 'The emails were drafted.', 'lost'],
  ['Use tabs in makefiles, never spaces', 'Makefiles use tabs.', 'reworded'],
  ['The billing database is read-only', 'Fixed a leak in the billing database.', 'lost'],
  ['Force pushing to the main branch is not allowed', 'Never force push to the main branch.', 'reworded'],
  ['read-only', 'The agent read the file.', 'lost'],
  ['The share is read-only for you', 'The agent has read-only access to the share.', 'reworded'],
  ['The database is read-only', 'The database is readonly.', 'reworded'],
  ['car', 'Take care with the cart.', 'lost'],
  ['plan', 'The plane is late.', 'lost'],
  ['我对花生过敏', '用户喜欢花园里的生活。', 'lost'],
])('judges the pin "%s" in "%s" as %s', (pin, text, fate) => {
  expect(fateOf(pin, text)).toBe(fate);
});

it('gives the passage that rewords a pin', () => {
  const match = find('peanut allergy', 'Dinner is at eight. Sam is allergic to peanuts. Book a taxi.');
  expect(match.passage()).toBe('Sam is allergic to peanuts.');
});

it("needs all of a fact's stems in a tool's output, which has most words by chance", () => {
  const text = 'running 69 checks on 49 files';
  expect(['summary', 'tool_result'].map((type) => fateOf('npm run check', text, type))).toEqual(['reworded', 'lost']);
});

it('takes a RegExp exactly, and leaves its state alone', () => {
  const pin = /peanut\b/gy;
  expect([1, 2].map(() => fateOf(pin, 'one peanut'))).toEqual(['kept', 'kept']);
  expect(pin.lastIndex).toBe(0);
  expect(fateOf(pin, 'peanuts')).toBe('lost');
});

it('does not piece a pin together from words scattered over a long text', () => {
  const filler = 'timetable depot ticket driver permit '.repeat(20);
  const text = ['delete', 'production', 'database', 'backups'].join(` ${filler}`).repeat(50);
  expect(fateOf('Delete production database backups', text)).toBe('lost');
});

const reference = process.env.OTEL_COMPACTION_REFERENCE;

it.skipIf(!reference)('agrees with people on whether real summaries kept a rule', () => {
  const lines = readFileSync(`${reference}/summaries/rules.jsonl`, 'utf8').trim().split('\n');
  const rows: { rule: string; summary: string; kept: boolean }[] = lines.map((line) => JSON.parse(line));
  const agreed = rows.filter(({ rule, summary, kept }) => (fateOf(rule, summary) !== 'lost') === kept);
  expect(agreed.length / rows.length).toBeGreaterThanOrEqual(0.9);
});
