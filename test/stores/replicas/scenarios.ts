import { type Message, PIN, type Turn } from './apps.js';
import { wordsFor } from './model.js';

export const TURNS = 14;

export interface Scenario extends Omit<Turn, 'history' | 'topic'> {
  name: string;
  /** What the user says besides small talk, by turn from 0. */
  says?: Record<number, string>;
}

export const read = (...names: string[]) => names.map((name) => `Read the ${name} file.`).join(' ');
export const ORDER = 'My order is ZX-48213-QK.';

const SAYS = {
  'a lost pin': { 0: `I am ${PIN}.` },
  'a repeated call': { 1: read('fares'), 8: read('fares') },
  'a repeated identifier': { 1: ORDER, 9: ORDER },
  'several calls in a turn': {
    0: read('fares', 'gates'),
    3: read('seats'),
    4: read('meals', 'hotels'),
    7: read('visas', 'fares'),
    11: read('seats', 'trains'),
  },
};

const WAYS: Record<string, Omit<Scenario, 'name'>> = {
  'a window': { app: 'window', limit: 0, keep: 4 },
  'an inferred summary': { app: 'summarize', limit: 9, keep: 2 },
  traceCompaction: { app: 'announcedSummary', limit: 9, keep: 2 },
  prepareStep: { app: 'prepareStep', limit: 0, keep: 4 },
};

const UNNAMED: Scenario[] = [
  ...Object.entries(WAYS).flatMap(([way, settings]) =>
    Object.entries(SAYS).map(([what, says]) => ({ name: `${way} with ${what}`, ...settings, says })),
  ),
  { name: 'a trim in steps', app: 'trim', limit: 12, keep: 3, says: SAYS['a lost pin'] },
  { name: 'an announced window', app: 'announcedWindow', limit: 0, keep: 4, says: SAYS['a lost pin'] },
  { name: 'a transient summary', app: 'transientSummary', limit: 7, keep: 2, says: SAYS['a lost pin'] },
  { name: 'a summary after the turn', app: 'summaryAfterTurn', limit: 9, keep: 2, says: SAYS['a repeated call'] },
  { name: "a provider's compaction", app: 'provider', limit: 0, keep: 0, says: SAYS['a lost pin'] },
  { name: 'announced thrashing', app: 'announcedSummary', limit: 7, keep: 4 },
  { name: 'inferred thrashing', app: 'summarize', limit: 7, keep: 4 },
  { name: 'a summary that is not applied', app: 'notApplied', limit: 9, keep: 2, says: SAYS['a lost pin'] },
  { name: 'a summary that is not stored', app: 'notStored', limit: 9, keep: 2, says: SAYS['a lost pin'] },
];

export const SCENARIOS: Scenario[] = UNNAMED.flatMap((scenario, index) => [
  { ...scenario, name: `${scenario.name}, with an id`, conversationId: `conversation-${index}` },
  { ...scenario, name: `${scenario.name}, without an id` },
]);

export function turnOf({ name, says, ...settings }: Scenario, index: number, stored: Message[]): Turn {
  const content = `${says?.[index] ?? ''} Tell me about ${wordsFor(`${name} ${index}`, 12)}.`.trim();
  return { ...settings, topic: name, history: [...stored, { role: 'user', content }] };
}
