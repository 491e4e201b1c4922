import type { Position } from '../../schemas/position.ts';
import type { Random } from './random.ts';

/** What a poor connection does to one vehicle's positions. */
interface Uplink {
  /** The requests, in the order of sending. Each is in time order, so the server's sorting of it changes nothing. */
  uploads: Position[][];
  /** The indexes of the positions that never arrive. */
  lost: Set<number>;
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
export function throughUplink(positions: readonly Position[], random: Random): Uplink {
  const ahead = [...positions.keys()];
  const take = ({ least, most }: typeof STEADY): number[] =>
    ahead.splice(0, Math.round(random.between(least, most)));
  const order = take(STEADY);
  while (ahead.length > OUTAGE.most + STEADY.least)
    order.push(...random.pick(RECOVERIES)(take(OUTAGE), take(STEADY)));
  order.push(...ahead);

  const sent = order.flatMap((place, turn) => {
    if (!random.chance(REPEAT.chance)) return [place];
    return [place, order[Math.max(0, turn - Math.floor(random.between(0, REPEAT.mostBehind)))]];
  });
  const uploads: Position[][] = [];
  for (const [turn, place] of sent.entries()) {
    if (turn === 0 || place <= sent[turn - 1]) uploads.push([]);
    uploads[uploads.length - 1].push(positions[place]);
  }
  const arrived = new Set(order);
  return { uploads, lost: new Set([...positions.keys()].filter((place) => !arrived.has(place))) };
}

function partsOf(held: number[]): number[][] {
  return Array.from({ length: Math.ceil(held.length / PART_SIZE) }, (_, part) =>
    held.slice(part * PART_SIZE, (part + 1) * PART_SIZE),
  );
}

function mixed(parts: number[][], live: number[]): number[] {
  return live.flatMap((place, turn) => [place, ...(parts[turn] ?? [])]);
}
