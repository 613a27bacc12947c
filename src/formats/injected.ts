// What agents write into the user's messages. A tag that is not here may hold the user's own words, as `<task>` does.

import { parseJson } from '../base/json.js';
import { fieldsOf, stringOf } from '../base/values.js';

const TAGS = [
  // Claude Code
  'system-reminder|task-notification|local-command-\\w+|bash-(?:input|stdout|stderr)|command-(?:name|message)|ide_\\w+',
  // Codex
  'environment_context|user_instructions|INSTRUCTIONS|turn_aborted|user_shell_command|subagent_notification|skill',
  'hook_prompt|codex_internal_context|goal_context|recommended_plugins|agent_message_board_notification|user_action',
  // Gemini CLI and Qwen Code
  'session_context|hook_context|state_snapshot|qwen:[\\w-]+|plan-mode-active|background-tasks',
  // Copilot CLI
  'current_datetime|reminder|system_reminder|system_notification|sql_tables|tagged_files|github_references',
  'skill-context|plan_mode|(?:mode|tools)_changed_notice|todo_status|agent_instructions',
  // Copilot in VS Code
  'editorContext|reminderInstructions|environment_info|workspace_info',
  // Cline and its forks
  'environment_details|SYSTEM_NOTICE',
  // goose
  'info-msg',
  // Agents that send a tool's result as text
  'tool_(?:result|response)|function_results|observation',
].join('|');

/** One that is never closed runs to the end, so that no text is searched twice. */
const TAGGED = new RegExp(`<(?<=(?:^|[\\n>])[ \\t]*<)(${TAGS})(?: [^<>]*)?>[^]*?(?:</\\1>|$)`, 'g');

/** These open a part that is the agent's as a whole. */
const OPENINGS = [
  // Claude Code
  '\\[Request interrupted by user|Base directory for this skill:|Caveat: The messages below were generated',
  'This session is being continued from a previous|Called the \\w+ tool with the following input',
  // Codex
  '# AGENTS\\.md instructions|Warning: (?:apply_patch was requested|The maximum number of unified exec|Your account was flagged)',
  // Gemini CLI and Qwen Code
  'This is the (?:Gemini CLI|Qwen Code)\\. We are setting up|- \\*\\*Workspace Directories|System: (?:Potential loop detected|Please continue)',
  "Here is (?:the|a summary of changes in the) user's (?:current )?editor context",
  'Recently accessed file|The following files were recently accessed|Recent visual snapshots',
  // Agents that send a tool's result as text
  'Result \\([\\w-]+\\):|OBSERVATION:|<returncode>',
].join('|');

const OPENED = new RegExp(`^\\s*(?:${OPENINGS})`);

/** Codex puts what the editor shows before the user's words. */
const PREAMBLE =
  /^\s*# (?:Context from my IDE setup|Files mentioned by the user):[\s\S]*?## My request(?: for Codex)?:/;

/** OpenClaw puts the time in front of the user's words. A pasted log has one on each line. */
const STAMP = /^\s*\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\](?![^\n]*\n\[)/;

export const withoutStamp = (text: string): string => text.replace(STAMP, '');

/** ReAct's label for a result. Where the replies have none of its other labels, it is a word that the user typed. */
const OBSERVATION = /^\s*Observation:/;

export const isReActStep = (reply: string): boolean => /^[*# ]*(?:Thought|Action|Calling tools)\**:/m.test(reply);

/** Agent Zero and Letta send the user's words in JSON. */
function unwrapped(text: string): string {
  const fields = fieldsOf(/^\s*\{/.test(text) && text.includes('"user_message"') && parseJson(text));
  return stringOf(fields.type === 'user_message' ? fields.message : fields.user_message) ?? text;
}

/** Of a part of a user's message, what the user wrote. */
export const withoutInjected = (text: string, mayBeReAct = true): string =>
  OPENED.test(text) || (mayBeReAct && OBSERVATION.test(text))
    ? ''
    : withoutStamp(unwrapped(text).replace(PREAMBLE, '').replace(TAGGED, '')).trim();
