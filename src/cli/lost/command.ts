import { defined } from '../../base/defined.js';
import { noIdLabel } from '../../base/no-id-label.js';
import { isSubagent } from '../../formats/transcript/steps.js';
import { DEFAULT_FOLDER, parseCommand, UserError } from '../command.js';
import { formatCount, join } from '../report/format.js';
import { hasArchive, openArchive } from '../show/open-archive.js';
import { ARCHIVE_OPTIONS, type Flags, sayNotFound, select, selectedConversations } from '../show/selection.js';
import { jsonLines, timeOf } from '../show/words.js';
import { asArgument, say } from '../terminal.js';
import { briefOf } from './brief.js';
import { type Fate, type Followed, follow } from './follow.js';
import type { Conversation } from './from-transcripts.js';
import { readHookInput } from './hook.js';
import { lostLines } from './print.js';

const HELP = `Usage: otel-compaction lost [transcripts or folders] [options]

Lists what the user said that the agent's context no longer holds, rules and facts first, each with the compaction
that lost it. It reads the archive, or else the transcripts that you name, and writes nothing.

  --brief            Print at most 2,000 characters of it, to hand back to the agent
  --hook             With --brief, in Claude Code's SessionStart hook: take the transcript from the hook's input
  --all              List every statement of every conversation, questions and pasted text too
  --dir DIR          The archive's folder, or s3://bucket/prefix (default: ${DEFAULT_FOLDER})
  --conversation ID  Only this conversation, by its id or its no-id: label
  --user ID          Only this user's
  --json             Print { conversations: [{ label, lost: [{ text, kind, lostIn }], unknown }] }. The label is for
                     --conversation, and a kind is rule, other, question, chatter or pasted

Exit codes: 0 answered, 1 no such conversation, 2 nothing to read or a bad option.`;

const OPTIONS = {
  brief: { type: 'boolean' },
  hook: { type: 'boolean' },
  all: { type: 'boolean', default: false },
  ...ARCHIVE_OPTIONS,
  json: { type: 'boolean' },
} as const;

const MAX_CONVERSATIONS = 5;

type Take = (conversation: Conversation) => void;

/** Each of these two gives the exit code. */
async function readArchive(flags: Flags, take: Take): Promise<number> {
  const archive = await openArchive(flags.dir || DEFAULT_FOLDER, 'Or name a transcript: otel-compaction lost FILE');
  const selection = await select(archive, flags);
  let count = 0;
  for await (const compactions of selectedConversations(archive, selection)) {
    count++;
    take({ compactions });
  }
  if (count === 0) await sayNotFound(archive, selection, `The archive in ${archive.dir} has no compaction.`);
  return count === 0 ? 1 : 0;
}

async function readFiles(
  paths: string[],
  { conversation, user }: Flags,
  take: Take,
  isCompacting = false,
): Promise<number> {
  if ((conversation ?? user) !== undefined)
    throw new UserError('--conversation and --user choose from an archive. Of transcripts, name the one file.');
  const folder = paths.find(hasArchive);
  if (folder)
    throw new UserError(`${folder} holds an archive. Read it with: otel-compaction lost --dir ${asArgument(folder)}`);
  // It loads the whole engine, which an archive does not need.
  const { readTranscripts } = await import('./from-transcripts.js');
  return (await readTranscripts(paths, take, isCompacting)) ? 0 : 2;
}

const labelOf = ({ compactions: [first] }: Followed): string =>
  first?.conversationId ?? noIdLabel(first?.compactionId ?? '');

/** Users may have the same id for a conversation. */
function flagsOf(followed: Followed): string {
  const userId = followed.compactions[0]?.userId;
  return `--conversation ${asArgument(labelOf(followed))}${userId === undefined ? '' : ` --user ${asArgument(userId)}`}`;
}

const lastTimeOf = ({ compactions }: Followed): string | undefined =>
  timeOf(compactions.at(-1)?.archivedAt ?? Number.NaN);

function jsonOf(followed: Followed): object {
  const { compactions, lost, unknown, count } = followed;
  const { conversationId, userId, appName, project } = compactions[0] ?? {};
  const entry = ({ text, kind }: Fate): object => ({ text, kind });
  return defined({
    ...{ conversationId, userId, appName, project },
    label: labelOf(followed),
    statements: count,
    lost: lost.map((each) => ({ ...entry(each), lostIn: each.compactionId })),
    unknown: unknown.map((each) => ({ ...entry(each), unknownAfter: each.compactionId })),
    unreadable: compactions.flatMap(({ gap, compactionId }) => (gap === 'unreadable' ? compactionId : [])),
  });
}

function textOf(found: readonly Followed[], isWhole: boolean, isArchived: boolean): string {
  if (found.length === 0) return 'Nothing was compacted, so nothing that the user said is gone.';
  const shown = isWhole ? found : found.slice(0, MAX_CONVERSATIONS);
  const more = found.length - shown.length;
  return [
    ...shown.map((followed) =>
      lostLines(followed, isWhole, isArchived && found.length > 1 ? ` ${flagsOf(followed)}` : '').join('\n'),
    ),
    ...(more > 0 ? [`And ${formatCount(more, 'more conversation')}, which --all lists.`] : []),
  ].join('\n\n');
}

const rulesIn = ({ lost }: Followed): number => lost.filter(({ kind }) => kind === 'rule').length;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseCommand({ args, allowPositionals: true, options: OPTIONS }, HELP);
  if (values.brief && values.json) throw new UserError('--brief prints text. Leave out one of --brief and --json.');
  if (values.hook && (!values.brief || positionals.length > 0))
    throw new UserError('--hook goes with --brief, and takes no file: otel-compaction lost --brief --hook');
  const hook = values.hook ? await readHookInput() : undefined;
  const paths = hook ? [hook.path] : positionals;
  const found: Followed[] = [];
  let unseen = 0;
  const take: Take = ({ compactions, since, unseen: more = 0 }) => {
    unseen += more;
    const followed = follow(compactions, since);
    const [first] = followed.compactions;
    if (first && !isSubagent(first.conversationId)) found.push(followed);
  };
  const code = await (paths.length > 0
    ? readFiles(paths, values, take, hook?.isCompacting)
    : readArchive(values, take));
  const unknown = `${formatCount(unseen, 'compaction')} cannot be checked, since the file does not show what was removed.`;
  if (unseen > 0 && found.length === 0 && !hook) throw new UserError(unknown);
  if (unseen > 0) say(unknown);
  if (code !== 0 && found.length === 0) return code;
  found.sort((one, other) => rulesIn(other) - rulesIn(one) || other.lost.length - one.lost.length);

  // One user's words must not be handed to another's agent.
  if (values.brief && found.length > 1) {
    for (const each of paths.length === 0 ? found.slice(0, MAX_CONVERSATIONS) : [])
      say(join([flagsOf(each), lastTimeOf(each), each.title], '  '));
    throw new UserError(
      `--brief is for one conversation, and there are ${found.length}. Name its transcript, or add --conversation ID.`,
    );
  }
  const text = values.json
    ? jsonLines({ conversations: found.map(jsonOf) }).join('\n')
    : values.brief
      ? found.map(briefOf).join('')
      : textOf(found, values.all, paths.length === 0);
  if (text) console.log(text);
  return code;
}
