import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { judgePin } from '../../src/engine/text/pin-match.js';

it.each([
  ['Never book a red-eye', '{"note":"never  book a\\nRED-EYE"}', 'kept'],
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
  ['car', 'Take care with the cart.', 'lost'],
  ['plan', 'The plane is late.', 'lost'],
  ['我对花生过敏', '用户喜欢花园里的生活。', 'lost'],
])('judges the pin "%s" in "%s" as %s', (pin, text, fate) => {
  expect(judgePin(pin, ['Hello.', text]).fate).toBe(fate);
});

it('gives the passage that rewords a pin', () => {
  expect(judgePin('peanut allergy', ['Dinner is at eight. Sam is allergic to peanuts. Book a taxi.'])).toEqual({
    fate: 'reworded',
    passage: 'Sam is allergic to peanuts',
  });
});

it('takes a RegExp exactly, and leaves its state alone', () => {
  const pin = /peanut\b/gy;
  expect([1, 2].map(() => judgePin(pin, ['one peanut']).fate)).toEqual(['kept', 'kept']);
  expect(pin.lastIndex).toBe(0);
  expect(judgePin(pin, ['peanuts']).fate).toBe('lost');
});

it('does not piece a pin together from words scattered over a long text', () => {
  const filler = 'timetable depot ticket driver permit '.repeat(20);
  const text = ['delete', 'production', 'database', 'backups'].join(` ${filler}`).repeat(50);
  expect(judgePin('Never delete production database backups', [text]).fate).toBe('lost');
});

const reference = process.env.OTEL_COMPACTION_REFERENCE;

it.skipIf(!reference)('agrees with people on whether real summaries kept a rule', () => {
  const lines = readFileSync(`${reference}/summaries/rules.jsonl`, 'utf8').trim().split('\n');
  const rows: { rule: string; summary: string; kept: boolean }[] = lines.map((line) => JSON.parse(line));
  const agreed = rows.filter(({ rule, summary, kept }) => (judgePin(rule, [summary]).fate !== 'lost') === kept);
  expect(agreed.length / rows.length).toBeGreaterThanOrEqual(0.9);
});
