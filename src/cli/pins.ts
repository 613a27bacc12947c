// The option `--pin`, which `record`, `proxy` and `import` share.

import { UserError } from './command.js';

export const PIN_OPTION = { type: 'string', multiple: true } as const;

export const PIN_HELP = 'Warn when a compaction loses this text. Repeatable';

export function pinsOf(given: readonly string[] = []): string[] {
  if (given.some((pin) => pin.trim() === '')) throw new UserError('--pin needs the text that must survive.');
  return [...given];
}

/** A pin that was never in a context checks nothing, and its silence would read as "kept". */
export function describeUnmatched(pins: readonly string[]): string | false {
  const [subject, them] = pins.length === 1 ? ['The pin', 'it'] : ['The pins', 'them'];
  const names = pins.map((pin) => JSON.stringify(pin)).join(', ');
  return pins.length > 0 && `${subject} ${names} never matched anything, so nothing was checked for ${them}.`;
}
