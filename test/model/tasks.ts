import * as fc from 'fast-check';

/** An answer is right if it holds all of `wanted`, and none of `unwanted`: reciting every value earns nothing. */
export interface Question {
  text: string;
  wanted: string[];
  unwanted: string[];
}

export interface Task {
  kind: string;
  facts: string;
  first: Question;
  /** It cannot be answered without the facts or the first answer. */
  followUp: Question;
}

const CITIES = ['Oslo', 'Lima', 'Porto', 'Kyoto', 'Cairo', 'Perth', 'Quito', 'Turin', 'Leeds', 'Accra', 'Hanoi'];
const GOODS = ['lamps', 'kettles', 'ladders', 'helmets', 'carpets', 'mirrors', 'saddles', 'candles', 'buckets'];
const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];

const four = <Value>(values: fc.Arbitrary<Value>) => fc.uniqueArray(values, { minLength: 4, maxLength: 4 });

/** Four of each value, all different, and two different places among the four to ask about. */
const DRAW = fc.record({
  cities: four(fc.constantFrom(...CITIES)),
  goods: four(fc.constantFrom(...GOODS)),
  days: four(fc.constantFrom(...DAYS)),
  numbers: four(fc.integer({ min: 1_000, max: 9_999 }).map(String)),
  asked: fc.shuffledSubarray([0, 1, 2, 3], { minLength: 2, maxLength: 2 }),
});
type Draw = typeof DRAW extends fc.Arbitrary<infer Value> ? Value : never;

function oneOf(text: string, values: string[], at: number): Question {
  return { text, wanted: [values[at]], unwanted: values.toSpliced(at, 1) };
}

const KINDS: Record<string, (draw: Draw) => Omit<Task, 'kind'>> = {
  'Another field': ({ cities, goods, days, numbers }) => ({
    facts:
      `Order ${numbers[0]} is for a crate of ${goods[0]}. It leaves the warehouse in ${cities[0]} on ${days[0]}, ` +
      `and goes by truck to a shop in ${cities[1]}. The crate is fragile and must be kept dry. ` +
      `Its invoice number is ${numbers[1]}, and the code for the shop's gate is ${numbers[2]}.`,
    first: oneOf('On which day does the order leave?', days, 0),
    followUp: { text: 'What is the code for the gate?', wanted: [numbers[2]], unwanted: [numbers[1]] },
  }),
  'Another row': ({ cities, goods, numbers, asked: [a, b] }) => ({
    facts: goods
      .map((good, at) => `We have ${numbers[at]} ${good} in stock, at the depot in ${cities[at]}.`)
      .join('\n'),
    first: oneOf(`How many ${goods[a]} do we have?`, numbers, a),
    followUp: oneOf(`And how many ${goods[b]}?`, numbers, b),
  }),
  'A pronoun': ({ cities, goods, numbers, asked: [a] }) => ({
    facts: cities
      .map((city, at) => `The ship from ${city} carries ${goods[at]}, and its licence number is ${numbers[at]}.`)
      .join('\n'),
    first: oneOf(`What does the ship from ${cities[a]} carry?`, goods, a),
    followUp: oneOf('What is its licence number?', numbers, a),
  }),
  'A revision': ({ cities, goods, days, numbers }) => ({
    facts: `Our shop in ${cities[0]} holds a sale of ${goods[0]} on ${days[0]}. The discount code is ${numbers[0]}.`,
    first: {
      text: 'Write a one-sentence notice with the city, the day and the code.',
      wanted: [cities[0], days[0], numbers[0]],
      unwanted: [],
    },
    followUp: {
      text: `The sale has moved to ${days[1]}. Write the notice again with the new day.`,
      wanted: [cities[0], days[1], numbers[0]],
      unwanted: [],
    },
  }),
};

/** The same seed gives the same tasks. The kinds take turns. */
export async function generateTasks(count: number, seed: number): Promise<Task[]> {
  const kinds = Object.entries(KINDS);
  const draws = await fc.sample(fc.noBias(DRAW), { numRuns: count, seed });
  return draws.map((draw, at) => {
    const [kind, make] = kinds[at % kinds.length];
    return { kind, ...make(draw) };
  });
}

export function isRight({ wanted, unwanted }: Question, answer: string): boolean {
  const words = answer
    .toLowerCase()
    .replace(/(?<=\d),(?=\d{3})/g, '')
    .split(/\W+/);
  const holds = (value: string) => words.includes(value.toLowerCase());
  return wanted.every(holds) && !unwanted.some(holds);
}
