import { readFileSync } from 'node:fs';
import { once } from '../../../base/once.js';
import { builtFile } from '../../built-file.js';
import { ownSource } from './markup.js';

/** `../browser/search.ts`, bundled with the matcher. */
export const searchScript = once(() => ownSource(readFileSync(builtFile('cli/page-search.js'), 'utf8')));
