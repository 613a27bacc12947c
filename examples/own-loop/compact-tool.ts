// The agent decides when to compact. It calls a tool with its own summary, and lists the tool calls to keep.

import { type Message, MODEL, READ_FILE, readFile, type Setup, TASK, tool } from './shared.js';

const COMPACT = tool('compact', { summary: { type: 'string' }, keep: { type: 'array', items: { type: 'string' } } });

export async function compactTool({ client, compaction, conversationId }: Setup): Promise<void> {
  const task: Message = { role: 'user', content: TASK };
  let history: Message[] = [task];

  function compact({ summary, keep }: { summary: string; keep: unknown[] }): Message[] {
    const kept = history.filter((item) => 'call_id' in item && keep.includes(item.call_id));
    return compaction.traceCompaction({ items: history, trigger: 'agent_controlled', effect: 'write' }, (step) => {
      step.setSummary(summary);
      return [task, { role: 'user' as const, content: summary }, ...kept];
    });
  }

  await compaction.withConversation(conversationId, async () => {
    while (true) {
      const tools = [READ_FILE, COMPACT];
      const { output } = await client.responses.create({
        model: MODEL,
        input: history,
        tools,
        parallel_tool_calls: false,
      });
      const call = output.find((item) => item.type === 'function_call');
      if (!call) return;
      // No trigger is consulted, so there is no "not yet" to record.
      if (call.name === 'compact') history = compact(JSON.parse(call.arguments));
      else history.push(call, readFile(call));
    }
  });
}
