import type { Fence } from '../../schemas/fence.ts';
import type { Position } from '../../schemas/position.ts';
import { ROLLOVER_MS } from '../stream/blocks/recorded-clock.ts';
import { DAY_MS } from '../text/day.ts';
import { Driver } from './driver.ts';
import { coordinatesOf, lineOf, pointOf, polygonOf, type Spot, stepsBetween } from './ground.ts';
import { errandItinerary, vanItinerary } from './itineraries.ts';
import { Random } from './random.ts';
import { Receiver } from './receiver.ts';
import { NORTH_BANK as NORTH, outlineOf, SOUTH_BANK as SOUTH } from './town-plan.ts';
import { throughUplink } from './uplink.ts';
import { CLOCK_FAULTS, type ClockFault, givenTimes } from './wrong-clocks.ts';

export type DrawnFence = Pick<Fence, 'id' | 'rule' | 'radiusMeters'> & Required<Pick<Fence, 'geometry'>>;

/** Where a vehicle really was, at the time that its position should be stored with. */
export interface TrueFix {
  timeMs: number;
  latitude: number;
  longitude: number;
  isLost: boolean;
  isOutlier: boolean;
}

/** A position, and when it reaches the server. */
export interface Sent {
  position: Position;
  /** The time of its `TrueFix`. */
  madeAtMs: number;
  atMs: number;
  /** Set if it is no newer than the one before. It must start a request, or the server's sorting would hide that. */
  startsRequest: boolean;
}

export interface Tracker {
  vehicleId: string;
  isParked: boolean;
  truth: TrueFix[];
  sent: Sent[];
}

export const DAY_INTERVAL_MS = 15_000;

const DRIVING_COUNT = 9;
const ERROR_METERS = { least: 3, most: 8 };
const BLUR = { factor: 3, startChance: 0.002, endChance: 0.05 };
const OUTLIER = { chance: 0.002, leastMeters: 100, mostMeters: 2000 };
const CLOCK_AHEAD_MS = 5 * 60_000;
/** Some positions have a copy dated 1,024 weeks ahead, as from a receiver that gets the GPS week rollover wrong. */
const WILD_DATE_CHANCE = 0.0005;

const TETHER = { center: SOUTH.place(22, 2), radiusMeters: 1700 };
const OLD_TOWN = outlineOf(NORTH, [3, 0.4, 53, 5.5]);
const QUAY = { line: stepsBetween(30, 42).map((column) => SOUTH.place(column, 7)), radiusMeters: 180 };

export const DAY_FENCES: readonly DrawnFence[] = [
  { id: 'circle', rule: 'keep-in', geometry: pointOf(TETHER.center), radiusMeters: TETHER.radiusMeters },
  { id: 'polygon', rule: 'keep-out', geometry: polygonOf(OLD_TOWN) },
  { id: 'corridor', rule: 'keep-out', geometry: lineOf(QUAY.line), radiusMeters: QUAY.radiusMeters },
];

/** Where the parked vehicles stand: one on the boundary of each fence. */
const PARKING: readonly Spot[] = [
  [TETHER.center[0] - TETHER.radiusMeters, TETHER.center[1]],
  OLD_TOWN[25],
  [QUAY.line[12][0] + QUAY.radiusMeters, QUAY.line[12][1]],
];

/** One day of twelve faulty trackers: what each sent, and where it really was. See docs/accuracy.md. */
export function noisyDay(
  seed: number,
  endMs: number,
  clockFaults: readonly (ClockFault | undefined)[] = CLOCK_FAULTS.all,
  durationMs = DAY_MS,
): Tracker[] {
  return Array.from({ length: DRIVING_COUNT + PARKING.length }, (_, index) => {
    const random = new Random(seed, index);
    const trips = new Random(seed, index, 0);
    const vehicleId = `tracker-${index + 1}`;
    const model = {
      errorMeters: random.between(ERROR_METERS.least, ERROR_METERS.most),
      statesAccuracy: index % 2 === 0,
    };
    const receiver = new Receiver(vehicleId, model, random);
    const parked = PARKING[index - DRIVING_COUNT];
    const lastMs = endMs + (index === 0 ? CLOCK_AHEAD_MS : 0);
    const driver = new Driver(
      index % 3 === 0 ? vanItinerary(trips) : errandItinerary(1, trips),
      lastMs - durationMs,
    );
    const truth: TrueFix[] = [];
    let isBlurred = false;
    const positions = stepsBetween(lastMs - durationMs + DAY_INTERVAL_MS, lastMs, DAY_INTERVAL_MS).map(
      (timeMs) => {
        if (!parked) driver.advanceTo(timeMs);
        const { speedMps, heading } = driver;
        const spot = parked ?? driver.spot;
        const [longitude, latitude] = coordinatesOf(spot);
        isBlurred = isBlurred ? !random.chance(BLUR.endChance) : random.chance(BLUR.startChance);
        const isOutlier = random.chance(OUTLIER.chance);
        truth.push({ timeMs, latitude, longitude, isLost: true, isOutlier });
        const seen = isOutlier ? outlierFrom(spot, random) : spot;
        return receiver.fix({ spot: seen, speedMps, heading }, timeMs, isBlurred ? BLUR.factor : 1);
      },
    );
    const order = throughUplink(positions.length, random);
    const online = new Set(order.filter(({ place, turn }) => place === turn).map(({ place }) => place));
    const timesMs = givenTimes(
      truth.map(({ timeMs }) => timeMs),
      clockFaults[index],
      (place) => online.has(place),
    );
    const sent = order.flatMap(({ place, turn }, number) => {
      truth[place].isLost = false;
      const datedAt = (timeMs: number, startsRequest: boolean): Sent => ({
        position: { ...positions[place], timestamp: new Date(timeMs).toISOString() },
        madeAtMs: truth[place].timeMs,
        atMs: truth[turn].timeMs - (lastMs - endMs),
        startsRequest,
      });
      const own = datedAt(timesMs[place], number > 0 && place <= order[number - 1].place);
      return random.chance(WILD_DATE_CHANCE)
        ? [own, datedAt(truth[place].timeMs + ROLLOVER_MS, false)]
        : [own];
    });
    return { vehicleId, isParked: parked !== undefined, truth, sent };
  });
}

/** A vehicle that stands on the circle's boundary, with 5 m of error and no other fault. It states no accuracy. */
export function parkedOnBoundary(seed: number, count: number, intervalMs: number, endMs: number): Sent[] {
  const receiver = new Receiver(
    `parked-${seed}-${intervalMs}`,
    { errorMeters: 5, statesAccuracy: false },
    new Random(seed),
  );
  return stepsBetween(endMs - (count - 1) * intervalMs, endMs, intervalMs).map((timeMs) => ({
    position: receiver.fix({ spot: PARKING[0], speedMps: 0, heading: 0 }, timeMs),
    madeAtMs: timeMs,
    atMs: endMs,
    startsRequest: false,
  }));
}

/** Moves a position far off. The stated accuracy stays as it was, because a receiver does not notice such errors. */
function outlierFrom([east, north]: Spot, random: Random): Spot {
  const meters = OUTLIER.leastMeters * (OUTLIER.mostMeters / OUTLIER.leastMeters) ** random.next();
  const radians = random.between(0, 2 * Math.PI);
  return [east + meters * Math.sin(radians), north + meters * Math.cos(radians)];
}
