import { expect, test } from 'vitest';
import { runExample } from './run-example.js';

test('the test of the plain loop fails, and says what the user had said', async () => {
  await expect(runExample('recipes/remembers.ts')).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/"allergic to peanuts" was lost.*The user said: "I am allergic to peanuts\."/s),
  });
});
