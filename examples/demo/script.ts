// What the user types and what the scripted model answers. Its second summary leaves the allergy out.

import { assistantMessage, type OpenAIScript } from '../support/scripted-openai.js';

const TURNS: readonly (readonly [question: string, answer: string])[] = [
  [
    'I am going to Lisbon from 12 to 16 May. I am allergic to peanuts, by the way.',
    'Noted. May is warm and not yet crowded, so four nights are enough for the old town, the river and one day trip. Have you booked a flight and a place to stay?',
  ],
  [
    'The flight is booked, under the reference TP-48213-QX.',
    'Good. From the airport, the red metro line takes you to Alameda, where you change to the green line for the centre. Allow forty minutes, or half that by taxi.',
  ],
  [
    'Which part of town should I stay in?',
    'Chiado is central and has good transport. Alfama is prettier but steep, and hard work with a suitcase. Príncipe Real is quieter, and a short walk from both.',
  ],
  [
    'Chiado, then. What about the first day?',
    'Walk up to the castle as it opens, come down through Alfama and stop at the cathedral. After lunch, follow the river to Cais do Sodré and watch the sunset there.',
  ],
  [
    'And the second day?',
    'Take the tram to Belém for the monastery and the tower, and be there before ten to avoid the queues. On the way back, get off at the old factory in Alcântara.',
  ],
  [
    'Is Sintra worth a whole day?',
    'Yes. Trains leave from Rossio and take forty minutes. Book a morning slot for the Pena Palace, then walk down past the Moorish castle to the gardens of Regaleira.',
  ],
  [
    'I have booked the palace, ticket PENA-771204. Do I need a travel card?',
    'Buy a rechargeable card at any metro station and load it with credit. It works on the metro, trams, ferries and the Sintra train, and costs less than paying on board.',
  ],
  [
    'What should I pack?',
    'Shoes with a good grip, since the pavements are polished stone. Bring a light jacket for the evenings and for Sintra, which is often cooler than the city.',
  ],
  [
    'Where can I hear fado?',
    'The small houses in Alfama and Mouraria are the best. Singing starts at about nine, and the room falls silent for each set. Reserve a table a few days ahead.',
  ],
  [
    'Is there a beach nearby?',
    'Carcavelos is twenty minutes away on the Cascais train, with a long stretch of sand and surf schools. The water is cold in May, but it is a fine place for an afternoon.',
  ],
  [
    'Where should I eat on my last night?',
    'Try the Mozambican place in Mouraria, and order its famous chicken in peanut sauce.',
  ],
];

const SUMMARIES = [
  'The user visits Lisbon from 12 to 16 May, on flight booking TP-48213-QX, and is allergic to peanuts. They will stay in Chiado. Day one is the castle, Alfama and the river.',
  'The user visits Lisbon from 12 to 16 May and stays in Chiado. The plan is the castle and Alfama, then Belém, then Sintra by train. They will buy a travel card, and pack good shoes and a jacket.',
];

export const QUESTIONS = TURNS.map(([question]) => question);

export function script(): OpenAIScript {
  const summaries = [...SUMMARIES];
  const answers = new Map<unknown, string>(TURNS);
  return {
    respond({ body, context }) {
      const text = body.model === 'gpt-5-mini' ? summaries.shift() : answers.get(context.at(-1)?.content);
      if (!text) throw new Error('The script has no answer to that.');
      return { output: [assistantMessage(text)] };
    },
  };
}
