import { type Trace, traceFact } from '../../node/facts/trace.js';
import { type Agent, agentOf, frameworkIn } from '../agents.js';
import { DEFAULT_FOLDER, parseCommand, UserError } from '../command.js';
import { openArchive } from '../show/open-archive.js';
import { ARCHIVE_OPTIONS, describeScope, sayNotFound, select, selectedConversations } from '../show/selection.js';
import { inConversation, jsonLines } from '../show/words.js';
import { traceLines } from './print.js';

const HELP = `Usage: otel-compaction explain "text" [options]

Follows a fact through each conversation in the archive that held it: who said it, and whether each compaction kept,
summarized or lost it. It compares words, so "allergy" finds "allergic", but no synonym.

  --dir DIR          The archive's folder, or s3://bucket/prefix (default: ${DEFAULT_FOLDER})
  --conversation ID  Only this conversation, by its id or its no-id: label
  --user ID          Only this user's
  --json             Print { conversations: [{ conversationId, saidIn, lostIn, steps }] }

Exit codes: 0 found, 1 no conversation held it, 2 no archive or a bad option.`;

const OPTIONS = { ...ARCHIVE_OPTIONS, json: { type: 'boolean' } } as const;

/** What the user said comes first, since a tool's output has most words by chance, and then what was lost. */
const rankOf = ({ saidIn, lostIn }: Trace): number => 2 * +(saidIn.type !== 'user_message') + +!lostIn;

const timeOfFirst = ({ steps }: Trace): number => steps[0]?.archivedAt ?? 0;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, allowPositionals: true, options: OPTIONS }, HELP);
  const fact = positionals.join(' ');
  const dir = values.dir || DEFAULT_FOLDER;
  if (fact.trim() === '') throw new UserError('explain needs the fact to follow: otel-compaction explain "text"');
  const archive = await openArchive(dir);

  const selection = await select(archive, values);
  const found: { trace: Trace; heading: string; agent: Agent | undefined }[] = [];
  for await (const conversation of selectedConversations(archive, selection)) {
    const [heading, agent] = [inConversation(conversation[0]), agentOf(frameworkIn(conversation))];
    for (const trace of traceFact(fact, conversation)) found.push({ trace, heading, agent });
  }
  found.sort((a, b) => rankOf(a.trace) - rankOf(b.trace) || timeOfFirst(a.trace) - timeOfFirst(b.trace));

  if (values.json) console.log(jsonLines({ conversations: found.map(({ trace }) => trace) }).join('\n'));
  else if (found.length > 0)
    console.log(
      found.map(({ heading, trace, agent }) => [heading, ...traceLines(fact, trace, agent)].join('\n')).join('\n\n'),
    );
  if (found.length > 0) return 0;
  const scope = describeScope(values);
  await sayNotFound(
    archive,
    selection,
    `Nothing archived${scope} in ${dir} holds "${fact}". The archive cannot tell what was said after a conversation's last compaction, or in other words. For part of a word, use search.`,
  );
  return 1;
}
