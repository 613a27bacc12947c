import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { skipsWithout } from './programs.js';

const rules = readFileSync('backends/prometheus-rules.yaml', 'utf8');

test.skipIf(skipsWithout('promtool')).each([
  ['check', 'backends/prometheus-rules.yaml'],
  ['test', 'backends/prometheus-rules.test.yaml'],
])('promtool %s rules %s', (command, file) => {
  const { error, status, stdout, stderr } = spawnSync('promtool', [command, 'rules', file], { encoding: 'utf8' });

  expect(error).toBeUndefined();
  expect(status, stdout + stderr).toBe(0);
});

test('the rules match only on values that the convention defines', () => {
  const defined = parse(readFileSync('conventions/model/registry.yaml', 'utf8')).attributes.flatMap(({ key, type }) =>
    // The empty value matches a series without the attribute.
    [{ value: '' }, ...(type.members ?? [])].map(({ value }) => `${key.replaceAll('.', '_')}=${value}`),
  );
  const used = [...rules.matchAll(/(\w+)(?:=~|!~|!=|=)"(.*?)"/g)].flatMap(([, label, values]) =>
    values.split('|').map((value) => `${label}=${value}`),
  );

  expect(used).toContain('gen_ai_compaction_warning=history_lost');
  expect(used.filter((matcher) => !defined.includes(matcher))).toEqual([]);
});
