// What agents write into the user's messages. A tag that is not here may hold the user's own words, as `<task>` does.

const TAGS = [
  // Claude Code
  'system-reminder|task-notification|local-command-\\w+|bash-(?:input|stdout|stderr)|command-(?:name|message)|ide_\\w+',
  // Codex
  'environment_context|user_instructions|INSTRUCTIONS|turn_aborted|user_shell_command|subagent_notification|skill',
  // Gemini CLI and Qwen Code
  'session_context|hook_context|state_snapshot',
  // Copilot CLI
  'current_datetime|reminder|system_reminder|system_notification|sql_tables',
  // Cline and its forks
  'environment_details',
].join('|');

/** One that is never closed runs to the end, so that no text is searched twice. */
const TAGGED = new RegExp(`(?<=^|[\\n>])[ \\t]*<(${TAGS})(?: [^<>]*)?>[^]*?(?:</\\1>|$)`, 'g');

/** These open a part that is the agent's as a whole. */
const OPENINGS =
  /^\s*(?:\[Request interrupted by user|Base directory for this skill:|Caveat: The messages below were generated|# AGENTS\.md instructions|This is the (?:Gemini CLI|Qwen Code)\. We are setting up|This session is being continued from a previous|Called the \w+ tool with the following input)/;

/** Of a part of a user's message, what the user wrote. */
export const withoutInjected = (text: string): string => (OPENINGS.test(text) ? '' : text.replace(TAGGED, '').trim());
