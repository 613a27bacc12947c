/** What a user asks. The scripted model answers "Look up" with a call to `look_up`. */
export const questions = (count, { lookUpEvery, padding = 0 } = {}) =>
  Array.from({ length: count }, (_, turn) => {
    const verb = turn % lookUpEvery === 1 ? 'Look up' : 'Tell me about';
    return `${verb} stop ${turn + 1} of the tour.${' And take your time.'.repeat(padding)}`;
  });

export const timetable = ({ query }) => `Trains for "${query}" leave on the hour from platform 4.`;
