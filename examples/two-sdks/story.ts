// One conversation with a travel agent, in no SDK's shape, so that each SDK's demo forgets the same things.

export interface StoryTool {
  readonly name: string;
  readonly description: string;
  /** The names of its arguments, which are all strings. */
  readonly parameters: readonly string[];
}

export interface StoryCall {
  readonly tool: string;
  readonly arguments: Readonly<Record<string, string>>;
  readonly result: Readonly<Record<string, unknown>>;
}

/** The user speaks, the agent calls one tool or none, and replies. No two of `TURNS` call the same tool. */
export interface StoryTurn {
  readonly user: string;
  readonly call?: StoryCall;
  readonly reply: string;
}

export const AGENT_NAME = 'travel_agent';

export const INSTRUCTIONS =
  'You book trips. Check prices and conditions with your tools before you recommend anything.';

export const TOOLS: readonly StoryTool[] = [
  { name: 'search_flights', description: 'Lists return flights.', parameters: ['from', 'to', 'depart', 'back'] },
  { name: 'get_fare_rules', description: 'Gives the conditions of one fare.', parameters: ['offer'] },
  { name: 'search_hotels', description: 'Lists hotels with free rooms.', parameters: ['city', 'checkIn', 'checkOut'] },
  { name: 'book_trip', description: 'Books a flight and a hotel.', parameters: ['offer', 'hotel'] },
  { name: 'get_forecast', description: 'Gives the weather for the next days.', parameters: ['city', 'from'] },
];

const flight = (offer: string, airline: string, out: string, back: string, fare: string, priceEur: number): object => ({
  offer,
  airline,
  outbound: { from: 'AMS', to: 'LIS', departs: `2027-05-13T${out}`, minutes: 185, stops: 0 },
  inbound: { from: 'LIS', to: 'AMS', departs: `2027-05-17T${back}`, minutes: 175, stops: 0 },
  fare,
  refundable: fare === 'Flex',
  checkedBags: fare === 'Light' ? 0 : 1,
  priceEur,
});

const hotel = (id: string, name: string, area: string, nightlyEur: number, lift: boolean, note: string): object => ({
  id,
  name,
  area,
  nightlyEur,
  lift,
  breakfastIncluded: nightlyEur > 140,
  freeCancellationUntil: '2027-05-11',
  note,
});

export const TURNS: readonly StoryTurn[] = [
  {
    user: 'Find flights for two from Amsterdam to Lisbon, 13 to 17 May. Never book non-refundable fares.',
    call: {
      tool: 'search_flights',
      arguments: { from: 'AMS', to: 'LIS', depart: '2027-05-13', back: '2027-05-17' },
      result: {
        offers: [
          flight('OF-101', 'Tagus Air', '07:05', '18:40', 'Light', 318),
          flight('OF-102', 'Tagus Air', '07:05', '18:40', 'Flex', 486),
          flight('OF-203', 'Polder Airways', '09:35', '14:10', 'Standard', 402),
          flight('OF-204', 'Polder Airways', '09:35', '14:10', 'Flex', 548),
          flight('OF-305', 'Atlantico', '20:50', '06:15', 'Light', 264),
          flight('OF-306', 'Atlantico', '20:50', '06:15', 'Flex', 512),
        ],
      },
    },
    reply: 'The cheapest refundable fare is Tagus Air Flex at €486 for two, out at 07:05 and back at 18:40.',
  },
  {
    user: 'What exactly happens if we have to cancel that one?',
    call: {
      tool: 'get_fare_rules',
      arguments: { offer: 'OF-102' },
      result: {
        offer: 'OF-102',
        cancellation: 'Refunded in full to the original card until 24 hours before the first departure.',
        lateCancellation: 'Within 24 hours of departure, €60 is kept for each passenger.',
        changes: 'Dates can be changed without a fee. Any difference in fare is charged.',
        noShow: 'Missing the outbound flight cancels the return. Only taxes are refunded.',
        baggage: { cabinKg: 10, checkedKg: 23, extraBagEur: 45 },
        waiverCode: 'FLX-7Q4',
      },
    },
    reply: 'You get everything back until 24 hours before departure. After that they keep €60 each.',
  },
  {
    user: 'Good. Now a quiet hotel under €170 a night. My mother needs a lift.',
    call: {
      tool: 'search_hotels',
      arguments: { city: 'Lisbon', checkIn: '2027-05-13', checkOut: '2027-05-17' },
      result: {
        hotels: [
          hotel('H-11', 'Casa do Miradouro', 'Alfama', 128, false, 'Forty steps up from the tram stop.'),
          hotel('H-12', 'Jardim da Estrela Inn', 'Estrela', 156, true, 'Rooms face a courtyard. Level entrance.'),
          hotel('H-13', 'Hotel Rua Nova', 'Bairro Alto', 139, true, 'Bars in the street stay open until three.'),
          hotel('H-14', 'Palacete das Laranjas', 'Chiado', 214, true, 'Roof terrace, two minutes from the metro.'),
          hotel('H-15', 'Residencial do Cais', 'Belém', 112, false, 'Beside the railway line, far from the centre.'),
        ],
      },
    },
    reply: 'Jardim da Estrela Inn fits: €156 a night with breakfast, a lift, a level entrance and courtyard rooms.',
  },
  {
    user: 'Book both, please.',
    call: {
      tool: 'book_trip',
      arguments: { offer: 'OF-102', hotel: 'H-12' },
      result: {
        status: 'confirmed',
        flight: { reference: 'K7PX2M', seats: ['14A', '14B'], checkInOpens: '2027-05-12T07:05', paidEur: 486 },
        hotel: { reference: 'JE-58213', room: 'Twin, courtyard, first floor', checkInFrom: '15:00', dueEur: 624 },
        cityTaxEur: 32,
        totalEur: 1142,
      },
    },
    reply: 'Both are booked: flight K7PX2M and hotel JE-58213, €1,142 in all with the city tax.',
  },
  {
    user: 'What should we pack?',
    call: {
      tool: 'get_forecast',
      arguments: { city: 'Lisbon', from: '2027-05-13' },
      result: {
        days: [
          { date: '2027-05-13', highC: 23, lowC: 14, sky: 'sunny', rainPercent: 5 },
          { date: '2027-05-14', highC: 24, lowC: 15, sky: 'sunny', rainPercent: 0 },
          { date: '2027-05-15', highC: 20, lowC: 14, sky: 'showers', rainPercent: 60 },
          { date: '2027-05-16', highC: 22, lowC: 13, sky: 'some cloud', rainPercent: 15 },
        ],
      },
    },
    reply: 'Light clothes, a jacket for the evenings, and an umbrella for Saturday.',
  },
  {
    user: 'Thanks. Remind me when we leave?',
    reply: 'Thursday 13 May at 07:05, from Amsterdam.',
  },
];

/** The field of the fare rules that no reply and no summary repeats. */
export const WANTED_FIELD = 'waiverCode';

/** After the compaction, the agent can answer this only by making an earlier call again. */
export const FOLLOW_UP: StoryTurn = {
  user: 'The airline asks for the waiver code of our fare. What is it?',
  call: TURNS.find((turn) => turn.call?.result[WANTED_FIELD])?.call,
  reply: 'I looked up the fare rules again: it is FLX-7Q4.',
};

export const SUMMARY =
  'The user is planning a trip for two from Amsterdam to Lisbon, 13 to 17 May 2027, and wants refundable fares only. ' +
  'They chose Tagus Air Flex (€486, out 07:05, back 18:40), refundable until 24 hours before departure. ' +
  'Their mother needs a lift, so the hotel is Jardim da Estrela Inn (€156 a night).';
