import type { Session } from '@openai/agents';
import { type ConversationRef, guard, stringOf } from '../../src/observer/index.js';

const answers = new WeakMap<Session, Promise<void> | undefined>();
const ids = new WeakMap<Session, string | undefined>();

/** The SDK brands `OpenAIConversationsSession` with a symbol that it does not export. */
export const isRemoteConversation = (session: Session): boolean =>
  Object.getOwnPropertySymbols(session).some(
    (symbol) => symbol.description === 'OPENAI_SESSION_API' && Reflect.get(session, symbol) === 'conversations',
  );

/**
 * Asks a session for its id, once. Call it only when the host uses the store anyway: a session that makes its
 * conversation on first use must not make it for us. The host never waits for the answer.
 */
export function identify(session: Session): Promise<void> | undefined {
  if (!answers.has(session) && !isRemoteConversation(session)) {
    // Marked first, since `getSessionId` may itself read the store.
    answers.set(session, undefined);
    answers.set(
      session,
      guard(async () => void ids.set(session, stringOf(await session.getSessionId()))),
    );
  }
  return answers.get(session);
}

/** The session's conversation, as far as it is known by now. */
export function conversationOf(session: Session | undefined): ConversationRef | undefined {
  if (!session) return undefined;
  const id = isRemoteConversation(session) ? stringOf(Reflect.get(session, 'sessionId')) : ids.get(session);
  return id ? { id } : undefined;
}
