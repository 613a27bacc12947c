export const NO_ID_PREFIX = 'no-id:';

/** What the commands call a conversation that has no id. */
export const noIdLabel = (firstCompactionId: string): string => NO_ID_PREFIX + firstCompactionId.slice(0, 16);
