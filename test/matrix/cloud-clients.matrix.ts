import { describe, expect, test } from 'vitest';
import { MANIFEST, oneEach, REGISTER } from '../package/scratch-app.js';
import { appSource, FORMATS } from '../package/sources.js';
import { installedApp } from './installed-app.js';
import { CLOUD_CLIENTS } from './versions.js';

const tested = (name: string) => ({ [name]: MANIFEST.devDependencies[name] });
const app = installedApp(
  { ...CLOUD_CLIENTS, ...tested('@anthropic-ai/sdk'), ...tested('@opentelemetry/api') },
  { borrows: true },
);

describe.each(Object.keys(CLOUD_CLIENTS))('%s', (module) => {
  const sdks = [{ module, app: 'anthropic-cloud', framework: 'anthropic', needs: [] }];

  test.each(FORMATS)('is reported in an .%s app that loads nothing else', async (format) => {
    expect(await app.run(...REGISTER, app.write(`app.${format}`, appSource(format, sdks)))).toEqual(oneEach(sdks));
  });
});
