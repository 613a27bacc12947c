// Text that Claude Code adds to the context in rows of its own.

import { type Fields, fieldsOf, listOf, stringOf } from '../../base/values.js';

/** The output of other hooks is shown to the user alone. */
const SENT_HOOKS: readonly unknown[] = ['SessionStart', 'UserPromptSubmit'];

/** Those that carry the user's or the app's words. The rest are the program's reminders, which are no items. */
const GIVEN = new Map<unknown, (attachment: Fields) => unknown>([
  ['file', ({ content }) => fieldsOf(fieldsOf(content).file).content],
  ['hook_additional_context', ({ content }) => content],
  ['hook_success', ({ hookEvent, content }) => SENT_HOOKS.includes(hookEvent) && content],
  ['invoked_skills', ({ skills }) => listOf(skills).map((skill) => fieldsOf(skill).content)],
]);

const joined = (texts: unknown): string =>
  [texts]
    .flat()
    .flatMap((text) => stringOf(text) || [])
    .join('\n');

/** Empty if it has none. */
export const givenTextOf = (attachment: Fields): string => joined(GIVEN.get(attachment.type)?.(attachment));

/** All that the model is sent of a row, as far as its version writes that down. */
export const attachedTextOf = ({ attachment, rendered }: Fields): string =>
  givenTextOf(fieldsOf(attachment)) || joined(listOf(rendered).map((block) => fieldsOf(block).content));
