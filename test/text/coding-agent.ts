// A seeded coding agent that knows which of its calls fetch again what it forgot: it tracks every line it has seen.

export interface Step {
  readonly kind: 'read' | 'grep' | 'edit' | 'test' | 'lint' | 'poll';
  readonly result: string;
  readonly isMiss: boolean;
}

const WORDS = 'route stop fare ticket driver depot shift delay zone pass gate line hour seat bay permit'.split(' ');

export function randomFrom(seed: number): (below: number) => number {
  let state = seed * 2654435761;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

export function sourceLines(random: (below: number) => number, count: number): string[] {
  const word = (): string => WORDS[random(WORDS.length)] as string;
  const shapes = [
    () => `  const ${word()}${random(90)} = await ${word()}Store.find(${word()}.${word()}, ${random(500)});`,
    () => `  if (${word()}.${word()} > ${random(99)}) return ${word()}Of(${word()});`,
    () => `export function ${word()}For${random(90)}(${word()}: string, ${word()}: number) {`,
    () => `  // The ${word()} of a ${word()} follows its ${word()}.`,
    () => '}',
  ];
  return Array.from({ length: count }, () => (shapes[random(shapes.length)] as () => string)());
}

export const LAYOUTS = {
  plain: (lines: string[]) => lines.join('\n'),
  numbered: (lines: string[], from: number) => lines.map((line, at) => `${from + at + 1}\t${line}`).join('\n'),
  framed: (lines: string[], from: number) => `${lines.join('\n')}\n[Lines ${from + 1} to ${from + lines.length}]`,
  json: (lines: string[], from: number) => JSON.stringify({ from, content: lines.join('\n') }),
};

/** `'compaction'` takes every result so far but the last `KEPT`. */
export const KEPT = 4;

export function* codingAgent(
  seed: number,
  layout: (lines: string[], from: number) => string,
  isForgetful: boolean,
): Generator<Step | 'compaction'> {
  const random = randomFrom(seed);
  const licence = [
    '// Copyright the Depot authors. All rights reserved.',
    '// See the LICENCE file for the terms of use.',
  ];
  const files = Array.from({ length: 30 }, () => ({
    lines: [...licence, ...sourceLines(random, 20 + random(400))],
    /** The step at which each line was last read, or -1, and that of its last edit. */
    readAt: [] as number[],
    editedAt: [] as number[],
  }));
  let [now, heldFrom] = [0, 0];
  const other = (kind: Step['kind'], result: string): Step => ({ kind, result, isMiss: false });

  function read(file: (typeof files)[number], around: number): Step {
    const isWhole = random(3) === 0;
    const from = isWhole ? 0 : Math.max(0, around - 10 - random(40));
    const lines = file.lines.slice(from, isWhole ? undefined : around + 15 + random(60));
    const readAt = (at: number): number => file.readAt[from + at] ?? -1;
    const hasChanged = lines.some((_, at) => readAt(at) >= 0 && (file.editedAt[from + at] ?? -1) > readAt(at));
    const forgotten = lines.filter((_, at) => readAt(at) >= 0 && readAt(at) < heldFrom);
    const isMiss = !hasChanged && forgotten.join('').length > lines.join('').length / 2;
    for (let at = 0; at < lines.length; at++) file.readAt[from + at] = now;
    return { kind: 'read', result: layout(lines, from), isMiss };
  }

  function* task(): Generator<Step> {
    const number = random(files.length);
    const file = files[number] as (typeof files)[number];
    const line = random(file.lines.length);
    const name = `${WORDS[random(WORDS.length)]}For${random(9)}`;
    const hits = files.flatMap(({ lines }, index) =>
      lines.flatMap((text, at) => (text.includes(name) ? `src/f${index}.ts:${at + 1}:${text}` : [])),
    );
    if (random(3) === 0 && !searched.has(name)) yield other('grep', hits.join('\n') || 'No matches found');
    searched.add(name);
    if (isForgetful || file.readAt[line] === undefined) yield read(file, line);
    file.lines[line] = `  log.debug('step ${now}');`;
    file.editedAt[line] = now;
    yield other('edit', `The file /home/dev/depot/src/f${number}.ts has been updated.`);
    if (random(2) === 0) yield read(file, line);
    const cases = Array.from({ length: 12 }, (_, at) => ` ✓ f${number}.test.ts > handles the ${WORDS[at]} of a trip`);
    yield other(
      'test',
      `${cases.join('\n')}\n\n Tests 12 passed (12)${seed % 2 ? `\n Duration ${random(900)}ms` : ''}`,
    );
    if (random(2) === 0) yield other('lint', 'Checked 30 files in the workspace. Nothing needs fixing.');
    if (random(9) === 0)
      for (let poll = 0; poll < 3; poll++)
        yield other('poll', '{"job":"deploy-staging","state":"waiting for a runner"}');
  }

  const searched = new Set<string>();
  while (now < 1000)
    for (const step of task()) {
      yield step;
      if (++now - heldFrom < 40) continue;
      heldFrom = now - KEPT;
      yield 'compaction';
    }
}
