import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bedrock } from '../../instrumentations/bedrock/index.js';
import { adapters } from '../../instrumentations/index.js';
import { adapters as withNode } from '../../src/node/adapters.js';
import { packageOf } from '../../src/node/loading/packages.js';
import { entryOf } from '../../src/observer/adapter.js';
import { MANIFEST, ROOT } from '../package/scratch-app.js';
import { CLAUDE_AGENT_SDK, OLDEST } from './versions.js';

const manual = readFileSync(join(ROOT, 'docs/setup.md'), 'utf8');

// Bedrock's client is too heavy to install here, and is run from the matrix alone.
test.each(adapters.filter((adapter) => adapter !== bedrock))(
  '$name and the manual claim the versions that are run',
  (adapter) => {
    const name = packageOf(entryOf(adapter));
    const oldest = OLDEST.find(({ module }) => module === name)?.version;
    const newest = MANIFEST.devDependencies[name];

    expect(adapter.oldestVersion).toBe(oldest);
    expect(manual).toContain(`| \`${name}\` | ${oldest === newest ? newest : `${oldest} to ${newest}`} |`);
  },
);

test('the Claude Agent SDK and the manual claim the versions that are run', () => {
  const name = '@anthropic-ai/claude-agent-sdk';
  const { oldest, newest } = CLAUDE_AGENT_SDK;

  expect(withNode.find((adapter) => entryOf(adapter) === name)?.oldestVersion).toBe(oldest);
  expect(manual).toContain(`| \`${name}\` | ${oldest} to ${newest} |`);
});
