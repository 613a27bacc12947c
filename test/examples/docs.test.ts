import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';

const read = (path: string) => readFileSync(path, 'utf8');
const filesIn = (folder: string, extension: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .map((name) => join(folder, name));
const unindented = (code: string) => code.replace(/^ +/gm, '');
/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (path: string) =>
  [
    ...read(path)
      .replace(/^```.*?^```/gms, '')
      .matchAll(/^#+ (.+)$/gm),
  ].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

// Tests run these files, so a block that is quoted from one of them is run too.
const runCode = ['examples', 'instrumentations']
  .flatMap((folder) => filesIn(folder, '.ts'))
  .map((path) => unindented(read(path)));

describe.each(['README.md', 'CONTRIBUTING.md', ...filesIn('docs', '.md')])('%s', (page) => {
  test('quotes its TypeScript from code that is run', () => {
    const blocks = [...read(page).matchAll(/^```ts\n(.*?)^```/gms)].map(([, code = '']) => unindented(code));

    expect(blocks.filter((block) => !runCode.some((file) => file.includes(block)))).toEqual([]);
  });

  test('links to files that exist', () => {
    const links = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target = '']) =>
      join(dirname(page), target),
    );

    expect(links.filter((path) => !existsSync(path))).toEqual([]);
  });

  test('links to headings that exist', () => {
    const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)].filter(
      ([, target, anchor = '']) => !anchorsOf(target ? join(dirname(page), target) : page).includes(anchor),
    );

    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
