import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { generate } from '../../conventions/generator/generate.js';

const project = fileURLToPath(new URL('../..', import.meta.url));
const REGISTRY = 'conventions/model/registry.yaml';
const SPANS = 'conventions/model/spans.yaml';
const METRICS = 'conventions/model/metrics.yaml';
const PART = 'conventions/compaction-part.schema.json';
const ADDED = 'conventions/model/with-additions.yaml';

let copy: string;

beforeEach(() => {
  copy = mkdtempSync(join(tmpdir(), 'conventions-'));
  cpSync(join(project, 'conventions'), join(copy, 'conventions'), { recursive: true });
});

afterEach(() => rmSync(copy, { recursive: true }));

const read = (root, file) => readFileSync(join(root, file), 'utf8').replaceAll('\r\n', '\n');

/** Replaces the first match in the copy, and returns the `file:line` where it began. */
function edit(file, from, to) {
  const text = read(copy, file);
  expect(text).toContain(from);
  writeFileSync(join(copy, file), text.replace(from, to));
  return `${file}:${text.slice(0, text.indexOf(from)).split('\n').length}`;
}

/** Defines one more attribute, on line 3 of a file of its own. */
function addAttribute(fields) {
  const attribute = { type: 'int', brief: 'A test.', stability: 'development', examples: [1], ...fields };
  writeFileSync(join(copy, ADDED), `file_format: definition/2\nattributes:\n  - ${JSON.stringify(attribute)}\n`);
}

function runCommand() {
  const tsx = join(project, 'node_modules/tsx/dist/cli.mjs');
  return spawnSync(process.execPath, [tsx, join(project, 'conventions/generator/main.ts')], {
    cwd: copy,
    encoding: 'utf8',
  });
}

describe('the generated files', () => {
  it('are up to date', () => {
    for (const [file, content] of Object.entries(generate(project))) {
      expect(read(project, file), `${file} is stale: run "npm run generate"`).toBe(content);
    }
  });

  it('are the same when the sources have a BOM and CRLF line ends', () => {
    const model = readdirSync(join(copy, 'conventions/model')).map((name) => `conventions/model/${name}`);
    for (const file of [...model, 'conventions/upstream.yaml', PART]) {
      writeFileSync(join(copy, file), `\uFEFF${read(copy, file).replaceAll('\n', '\r\n')}`);
    }
    expect(generate(copy)).toEqual(generate(project));
  });

  it('all take up a new enum', () => {
    const members = [{ id: 'very_calm', value: 'very_calm', brief: 'Calm | quiet */.', stability: 'development' }];
    addAttribute({ key: 'gen_ai.compaction.agent_mood', type: { members }, examples: [] });
    const files = generate(copy);

    expect(files['src/semconv.ts']).toContain("ATTR_GEN_AI_COMPACTION_AGENT_MOOD = 'gen_ai.compaction.agent_mood'");
    expect(files['src/semconv.ts']).toContain(
      "/** Calm | quiet *\\/. */\nexport const GEN_AI_COMPACTION_AGENT_MOOD_VALUE_VERY_CALM = 'very_calm'",
    );
    expect(files['src/semconv.ts']).toContain("export type CompactionAgentMood = 'very_calm';");
    expect(files['src/model/registry.ts']).toContain("{ type: 'string', members: ['very_calm'] }");
    expect(files['docs/convention.md']).toContain('| `very_calm` | Calm \\| quiet */. |');
  });
});

describe('a mistake is reported with its file and line', () => {
  it.each([
    ['bad syntax', SPANS, 'kind: internal', 'kind: internal: client', 'Nested mappings are not allowed'],
    ['a repeated field', SPANS, 'kind: internal', 'type: twice', 'Map keys must be unique'],
    ['an alias without an anchor', SPANS, 'kind: internal', 'kind: *nowhere', 'unknown alias "nowhere"'],
    ['a misspelt field', METRICS, 'note:', 'notes:', 'unknown field "notes"'],
    ['a misspelt annotation', REGISTRY, 'open: true', 'opne: true', 'unknown field "opne"'],
    ['an unknown type', REGISTRY, 'type: int', 'type: integer', 'type: expected string, int'],
    ['a bad enum member', REGISTRY, 'value: manual', 'value: [manual]', 'value: Invalid input: expected string'],
    ['an unknown requirement level', SPANS, 'level: required', 'level: always', 'requirement_level: expected required'],
    [
      'an unknown ref',
      SPANS,
      'ref: gen_ai.agent.name',
      'ref: gen_ai.agent.nam',
      'unknown attribute "gen_ai.agent.nam"',
    ],
    ['an unknown group', METRICS, 'ref_group: gen_ai.', 'ref_group: no.', 'unknown group "no.compaction'],
    ['a repeated ref', SPANS, 'ref: gen_ai.agent.name', 'ref: error.type', '"error.type" is listed twice'],
    ['a repeated member', REGISTRY, 'id: custom', 'id: manual', '"manual" is already defined'],
    ['an example of the wrong type', REGISTRY, '[100000]', '[many]', 'the example "many" is not of type int'],
    ['an example that is no member', REGISTRY, '[summarize]', '[shred]', 'the example "shred" is not a member'],
    ['an unknown signal', REGISTRY, '[gen_ai.compaction.evaluations]', '[nowhere]', 'unknown signal "nowhere"'],
    ['a fixed value that is no member', SPANS, 'value: compact_context', 'value: chat', '"chat" is not a member'],
    ['a span name from nothing', SPANS, '[gen_ai.operation.name,', '[nothing,', 'the span has no attribute "nothing"'],
    ['a metric brief without a period', METRICS, 'compaction took.', 'compaction took', "a metric's brief must end"],
    ['buckets out of order', METRICS, '[250, 500,', '[500, 250,', 'bucket_boundaries must increase'],
    ['an id on a metric', METRICS, 'compaction.item_type', 'compaction.id', '"gen_ai.compaction.id" is an identifier'],
    ['a part with other members', PART, '"effect": {', '"strategy": {', '"strategy" must list the members'],
    [
      'a part with another type',
      PART,
      '"summarizer_model": {',
      '"items_after": {',
      '"items_after" must be of type integer',
    ],
  ])('%s', (_mistake, file, from, to, message) => {
    const position = edit(file, from, to);
    expect(() => generate(copy)).toThrow(`${position}: ${message}`);
  });

  it.each([
    [{ key: 'gen_ai.compaction.id' }, `is already defined at ${REGISTRY}:`],
    [{ key: 'gen_ai.compaction.removed' }, 'is also the namespace of "gen_ai.compaction.removed.'],
    [{ key: 'gen_ai.compaction.removed_other' }, 'and "gen_ai.compaction.removed.other"'],
    [{ key: 'gen_ai.compaction.itemsKept' }, 'must be lower-case words'],
    [{ key: 'gen_ai.items_kept' }, 'must start with "gen_ai.compaction."'],
    [{ key: 'gen_ai.compaction.blob', type: 'any' }, 'has type any'],
    [{ key: 'gen_ai.compaction.items_kept', examples: [] }, 'needs examples'],
  ])('the attribute %j', (fields, message) => {
    addAttribute(fields);
    expect(() => generate(copy)).toThrow(`${ADDED}:3: "${fields.key}" ${message}`);
  });

  it('an example that the part schema rejects', () => {
    edit(PART, '"items_removed": 12', '"items_removed": -12');
    expect(() => generate(copy)).toThrow(/compaction-part\.schema\.json:\d+: example\/items_removed must be >= 0/);
  });
});

describe('the command', () => {
  it('writes the files', () => {
    expect(runCommand().status).toBe(0);
    for (const [file, content] of Object.entries(generate(copy))) expect(read(copy, file)).toBe(content);
  });

  it('fails on a mistake, and overwrites nothing', () => {
    mkdirSync(join(copy, 'src'));
    writeFileSync(join(copy, 'src/semconv.ts'), 'as it was');
    const position = edit(SPANS, 'ref: error.type', 'ref: error.kind');

    const { status, stderr } = runCommand();

    expect(status).toBe(1);
    expect(stderr).toContain(`${position}: unknown attribute "error.kind"\n\nNothing was written.`);
    expect(read(copy, 'src/semconv.ts')).toBe('as it was');
    expect(readdirSync(join(copy, 'src'))).toEqual(['semconv.ts']);
  });
});
