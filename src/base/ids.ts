/** Apps have numbers and nulls for ids. Written, searched and deleted, an id must come out the same. */
export function idOf(value: unknown): string | undefined {
  return value === undefined || value === null || value === '' ? undefined : String(value);
}

interface Ids {
  readonly conversationId?: string;
  readonly userId?: string;
  readonly appName?: string;
}

export function withPlainIds<Scope extends Ids>(scope: Scope): Scope {
  const { conversationId, userId, appName } = scope;
  // An empty id stays, and matches nothing: leaving it out would widen a search to everyone.
  const plain = (id: unknown): string | undefined => (id === '' ? id : idOf(id));
  return { ...scope, conversationId: plain(conversationId), userId: plain(userId), appName: plain(appName) };
}
