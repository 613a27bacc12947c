// The option `--pin`, which `record`, `proxy` and `import` share.

import { UserError } from './command.js';

export const PIN_OPTION = { type: 'string', multiple: true } as const;

export const PIN_HELP = 'Warn when a compaction loses this text. Repeatable';

export function pinsOf(given: readonly string[] = []): string[] {
  if (given.some((pin) => pin.trim() === '')) throw new UserError('--pin needs the text that must survive.');
  return [...given];
}

function sentenceOf(pins: readonly string[], rest: (isOne: boolean) => string): string[] {
  const names = pins.map((pin) => JSON.stringify(pin)).join(', ');
  return pins.length > 0 ? [`The ${pins.length === 1 ? 'pin' : 'pins'} ${names} ${rest(pins.length === 1)}.`] : [];
}

/** A recording does not say which pin was lost. One that was never in a context checks nothing, and would read as "kept". */
export const describePins = ({ lost, unmatched }: Record<'lost' | 'unmatched', Iterable<string>>): string[] => [
  ...sentenceOf([...lost], (isOne) => `${isOne ? 'was' : 'were'} lost`),
  ...sentenceOf(
    [...unmatched],
    (isOne) => `never matched anything, so nothing was checked for ${isOne ? 'it' : 'them'}`,
  ),
];
