import type { Random } from './random.ts';

/** A position as it leaves its tracker. `place` is its index, and `turn` that of the position being made by then. */
interface Sending {
  place: number;
  turn: number;
}

/**
 * Decides the order of sending after an outage. `held` has the indexes of the positions taken during the outage,
 * and `live` has those taken after it.
 */
type Recovery = (held: number[], live: number[]) => number[];

/** How long the connection stays up, and how long an outage lasts, counted in positions. */
const STEADY = { least: 120, most: 480 };
const OUTAGE = { least: 8, most: 160 };
const PART_SIZE = 20;
const REPEAT = { chance: 0.005, mostBehind: 20 };

const RECOVERIES: readonly Recovery[] = [
  (_held, live) => live,
  (held, live) => [...held, ...live],
  (held, [first, ...live]) => [first, ...held, ...live],
  (held, [first, ...live]) => [first, ...partsOf(held).reverse().flat(), ...live],
  (held, live) => mixed(partsOf(held), live),
  (held, live) => mixed(partsOf(held).reverse(), live),
];

/** Adds an outage every hour or two. The positions taken during it are lost, or sent later in one of five orders. */
export function throughUplink(count: number, random: Random): Sending[] {
  const ahead = Array.from({ length: count }, (_, place) => place);
  const take = ({ least, most }: typeof STEADY): number[] =>
    ahead.splice(0, Math.round(random.between(least, most)));
  const order: Sending[] = [];
  const send = (places: number[], notBefore: number): void => {
    for (const place of places)
      order.push({ place, turn: Math.max(place, notBefore, order.at(-1)?.turn ?? 0) });
  };
  send(take(STEADY), 0);
  while (ahead.length > OUTAGE.most + STEADY.least) {
    const [recover, held, live] = [random.pick(RECOVERIES), take(OUTAGE), take(STEADY)];
    send(recover(held, live), live[0]);
  }
  send(ahead, 0);

  return order.flatMap((sending, index) => {
    if (!random.chance(REPEAT.chance)) return [sending];
    const { place } = order[Math.max(0, index - Math.floor(random.between(0, REPEAT.mostBehind)))];
    return [sending, { place, turn: sending.turn }];
  });
}

function partsOf(held: number[]): number[][] {
  return Array.from({ length: Math.ceil(held.length / PART_SIZE) }, (_, part) =>
    held.slice(part * PART_SIZE, (part + 1) * PART_SIZE),
  );
}

function mixed(parts: number[][], live: number[]): number[] {
  return live.flatMap((place, turn) => [place, ...(parts[turn] ?? [])]);
}
