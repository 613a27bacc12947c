import { describe, expect, it } from 'vitest';
import { type LostResults, refetched, sketchResult, withRoutineMarked } from '../../src/engine/text/result-sketch.js';
import { codingAgent, KEPT, LAYOUTS, randomFrom, type Step, sourceLines } from './coding-agent.js';

const sketches = (texts: string[]): string[] => texts.flatMap((text) => sketchResult(text) ?? []);
const judge = (text: string, lost: string[], held: string[] = []) =>
  refetched(text, [{ compaction: 'first', sketches: sketches(lost) }], () => sketches(held));

const lines = sourceLines(randomFrom(1), 300);
const file = lines.join('\n');

describe('a result that comes after a compaction', () => {
  it.each([
    ['the same file', file],
    ['another range', lines.slice(100, 160).join('\n')],
    ['other line numbers', LAYOUTS.numbered(lines.slice(40, 200), 977)],
    ['the text inside JSON', LAYOUTS.json(lines, 0)],
    ['the text after a shell’s header', `Exit code: 0\nWall time: 0.3 seconds\nOutput:\n${file}`],
  ])('is fetched again if it is %s', (_, text) => {
    expect(judge(text, [file])).toEqual({ compaction: 'first', share: 1 });
  });

  it('counts only the share that was lost', () => {
    const share = judge(file, [lines.slice(0, 225).join('\n')])?.share;
    expect(share).toBeCloseTo(0.75, 1);
    expect(judge(file, [lines.slice(0, 100).join('\n')])).toBeUndefined();
  });

  it('may be short, or one long line', () => {
    for (const text of ['{"order":"A-1042","total":18}', file.replaceAll('\n', ' ')])
      expect(judge(text, [text])?.share).toBe(1);
  });

  it('is no miss while the context holds it', () => {
    expect(judge(file, [file], [LAYOUTS.numbered(lines, 0)])).toBeUndefined();
  });

  it.each([0, 150, 299])('is no miss if line %i has changed', (changed) => {
    expect(judge(lines.map((line, at) => (at === changed ? 'retry();' : line)).join('\n'), [file])).toBeUndefined();
  });

  it.each([
    'ok',
    'Successfully wrote 512 bytes to src/depot/timetable.ts',
    '{"job":"nightly-export","status":"pending"}',
    `${file}\n===== 41 passed in 2.03s =====`,
  ])('is no miss if it says how things stand (%#)', (text) => {
    expect(judge(text, [text])).toBeUndefined();
  });

  it('is told from a file that differs only in its heading', () => {
    const named = (name: string): string => `# ${name}\n${'retries = 3, timeout = 20\n'.repeat(40)}`;
    expect(judge(named('north'), [named('north')], [named('south')])?.share).toBe(1);
    expect(judge(named('east'), [named('north')])).toBeUndefined();
  });

  it('is put down to the last compaction that took it', () => {
    const lost = [[file], [file], ['something else, which is long enough']].map((texts, compaction) => ({
      compaction,
      sketches: sketches(texts),
    }));
    expect(refetched(file, lost, () => [])?.compaction).toBe(1);
  });
});

it('keeps a sketch small, whatever the result', () => {
  expect(sketchResult(file.slice(0, 4000))?.length).toBeLessThan(40);
  expect(sketchResult(file.repeat(200))?.length).toBeLessThan(260);
});

function replay(isForgetful: boolean): (Step & { isReported: boolean })[] {
  const present = (all: (string | undefined)[]): string[] => all.flatMap((sketch) => sketch ?? []);
  return Object.values(LAYOUTS).flatMap((layout, index) => {
    const lost: LostResults<number>[] = [];
    const context: (string | undefined)[] = [];
    return [...codingAgent(11 + index, layout, isForgetful)].flatMap((step) => {
      if (step === 'compaction') {
        const before = present(context);
        const taken = present(context.splice(0, context.length - KEPT));
        lost.push({ compaction: lost.length, sketches: withRoutineMarked(taken, before, lost) });
        return [];
      }
      const isReported = refetched(step.result, lost, () => present(context)) !== undefined;
      context.push(sketchResult(step.result));
      return { ...step, isReported };
    });
  });
}

describe('a coding agent', { timeout: 60_000 }, () => {
  it('that reads again what it forgot has those reads found', () => {
    const steps = replay(true);
    const [reported, real] = [steps.filter((step) => step.isReported), steps.filter((step) => step.isMiss)];
    const right = reported.filter((step) => step.isMiss);
    expect(right.length / reported.length).toBeGreaterThanOrEqual(0.95);
    expect(right.length / real.length).toBeGreaterThanOrEqual(0.9);
  });

  it('that reads only what is new or changed is seldom blamed, and never for a test run, an edit or a poll', () => {
    const steps = replay(false);
    const wrong = steps.filter((step) => step.isReported && !step.isMiss);
    expect(wrong.filter((step) => step.kind !== 'read')).toEqual([]);
    expect(wrong.length / steps.length).toBeLessThan(0.005);
  });
});
