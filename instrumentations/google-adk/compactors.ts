import type { BaseContextCompactor, Event, InvocationContext } from '@google/adk';
import { isSummaryEvent } from '../../src/formats/google-adk.js';
import { type CompactionFacts, type Fields, fieldsOf, numberOf } from '../../src/observer/index.js';

type Trigger = Pick<CompactionFacts, 'trigger' | 'tokenThreshold' | 'itemThreshold'>;

export interface BuiltIn {
  readonly className: `${'TokenBased' | 'Anchored' | 'AgentControlled' | 'Truncating'}ContextCompactor` | Pruning;
  /** What its `shouldCompact` tests. */
  readonly when: (settings: Fields) => Trigger;
  /** What its `compact` does. */
  readonly how: Pick<CompactionFacts, 'strategy' | 'effect'>;
}

type Pruning = 'TrajectoryThoughtPruningCompactor';
type BuiltInClasses = Readonly<Record<BuiltIn['className'], { readonly prototype: BaseContextCompactor }>>;

/** In tokens. The constructor demands a limit, so a subclass that has no use for one may give it a larger. */
const LARGEST_CONTEXT = 2 ** 21;

const SUMMARY_VIEW = { strategy: 'summarize', effect: 'view' } as const;

const overTokens = (settings: Fields): Trigger => ({
  trigger: 'token_threshold',
  tokenThreshold: numberOf(settings.tokenThreshold),
});

/** The preserved leading events come on top of the threshold. */
const overEvents = ({ threshold, preserveLeadingEvents }: Fields): Trigger => ({
  trigger: 'item_threshold',
  itemThreshold: numberOf(Number(threshold) + Math.max(0, Number(preserveLeadingEvents))),
});

export const BUILT_INS: readonly BuiltIn[] = [
  { className: 'TokenBasedContextCompactor', when: overTokens, how: SUMMARY_VIEW },
  { className: 'AnchoredContextCompactor', when: overTokens, how: SUMMARY_VIEW },
  { className: 'AgentControlledContextCompactor', when: () => ({ trigger: 'agent_controlled' }), how: SUMMARY_VIEW },
  { className: 'TruncatingContextCompactor', when: overEvents, how: { strategy: 'truncate', effect: 'transient' } },
  {
    className: 'TrajectoryThoughtPruningCompactor',
    when: () => ({ trigger: 'sliding_window' }),
    how: { strategy: 'prune', effect: 'write' },
  },
];

export function originOf(invocation: InvocationContext): CompactionFacts {
  const { session, agent } = invocation;
  const { appName } = outermostOf(invocation).session;
  // Each agent of a session is sent its own view of the events.
  const branch = `${session.appName}/${agent?.name}`;
  const conversation = { id: session.id, userId: session.userId, appName, branch };
  return { framework: 'google_adk', conversation, agentName: agent?.name };
}

/**
 * `AgentTool` runs its agent as an app of that agent's name, with the caller's user and session id. Only the artifact
 * service that it passes on leads back to the caller.
 */
function outermostOf(invocation: InvocationContext): InvocationContext {
  const service = fieldsOf(invocation.artifactService);
  const caller = fieldsOf(fieldsOf(service.delegate ?? service).toolContext).invocationContext;
  return caller ? outermostOf(caller as InvocationContext) : invocation;
}

/** A subclass keeps the facts of each method that it inherits. One that it overrides is the user's own. */
export function factsOf(compactor: BaseContextCompactor, classes: BuiltInClasses): CompactionFacts {
  const inherits = (method: 'shouldCompact' | 'compact'): BuiltIn | undefined =>
    BUILT_INS.find(({ className }) => compactor[method] === classes[className].prototype[method]);
  const settings = fieldsOf(compactor);
  // Its own test may count otherwise, but the limit that it was given still says when it is meant to fire.
  const isTokenBased = compactor instanceof (classes.TokenBasedContextCompactor as unknown as typeof Object);
  const limit = isTokenBased ? numberOf(settings.tokenThreshold) : undefined;
  const own: Trigger = { trigger: 'custom', tokenThreshold: limit && limit <= LARGEST_CONTEXT ? limit : undefined };
  return {
    ...(inherits('shouldCompact')?.when(settings) ?? own),
    ...inherits('compact')?.how,
  };
}

/**
 * ADK stores each event that a compactor adds, over any that has its id. A compactor that adds none may have written
 * to the store by itself, so its effect is unknown.
 */
export function effectOf(before: readonly Event[], after: readonly Event[]): CompactionFacts['effect'] {
  const oldEvents = new Set(before);
  const oldIds = new Set(before.filter((event) => !isSummaryEvent(event)).map((event) => event.id));
  const added = after.filter((event) => !oldEvents.has(event));
  if (added.some((event) => oldIds.has(event.id))) return 'write';
  return added.some(isSummaryEvent) ? 'view' : undefined;
}

/** Whether the agent-controlled compactor will call its summariser: something precedes the agent's request. */
export function hasHistoryToConsolidate(events: readonly Event[]): boolean {
  const summary = events.findLast(isSummaryEvent);
  const index = events.findLastIndex((event) =>
    event.content?.parts?.some((part) => part.functionCall?.name === 'consolidate_context'),
  );
  const request = events[index];
  return request !== undefined && (summary ? request.timestamp > summary.endTime : index > 0);
}
