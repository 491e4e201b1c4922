import type { Fence } from '../../schemas/fence.ts';
import type { Position } from '../../schemas/position.ts';
import { DAY_MS } from '../text/day.ts';
import { Driver } from './driver.ts';
import { coordinatesOf, lineOf, pointOf, polygonOf, type Spot, stepsBetween } from './ground.ts';
import { errandItinerary, vanItinerary } from './itineraries.ts';
import { Random } from './random.ts';
import { Receiver } from './receiver.ts';
import { NORTH_BANK as NORTH, outlineOf, SOUTH_BANK as SOUTH } from './town-plan.ts';
import { throughUplink } from './uplink.ts';

export type DrawnFence = Pick<Fence, 'id' | 'rule' | 'geometry' | 'radiusMeters'>;

/** Where a vehicle really was, at the time that its tracker gave. */
export interface TrueFix {
  timeMs: number;
  latitude: number;
  longitude: number;
  isLost: boolean;
}

export interface Tracker {
  vehicleId: string;
  truth: TrueFix[];
  uploads: Position[][];
}

export const DAY_INTERVAL_MS = 15_000;

const DRIVING_COUNT = 9;
const ERROR_METERS = { least: 3, most: 8 };
const BLUR = { factor: 3, startChance: 0.002, endChance: 0.05 };
const OUTLIER = { chance: 0.002, leastMeters: 100, mostMeters: 2000 };
const CLOCK_AHEAD_MS = 5 * 60_000;
const WILD_DATE = { chance: 0.0005, aheadMs: 1024 * 7 * DAY_MS };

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
export function noisyDay(seed: number, endMs: number): Tracker[] {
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
      lastMs - DAY_MS,
    );
    const truth: TrueFix[] = [];
    let isBlurred = false;
    const positions = stepsBetween(lastMs - DAY_MS + DAY_INTERVAL_MS, lastMs, DAY_INTERVAL_MS).map(
      (timeMs) => {
        if (!parked) driver.advanceTo(timeMs);
        const { speedMps, heading } = driver;
        const spot = parked ?? driver.spot;
        const [longitude, latitude] = coordinatesOf(spot);
        truth.push({ timeMs, latitude, longitude, isLost: false });
        isBlurred = isBlurred ? !random.chance(BLUR.endChance) : random.chance(BLUR.startChance);
        const seen = random.chance(OUTLIER.chance) ? outlierFrom(spot, random) : spot;
        return receiver.fix({ spot: seen, speedMps, heading }, timeMs, isBlurred ? BLUR.factor : 1);
      },
    );
    const { uploads, lost } = throughUplink(positions, random);
    for (const place of lost) truth[place].isLost = true;
    return { vehicleId, truth, uploads: uploads.map((upload) => withWildDates(upload, random)) };
  });
}

/** A vehicle that stands on the circle's boundary, with 5 m of error and no other fault. It states no accuracy. */
export function parkedOnBoundary(seed: number, count: number, intervalMs: number, endMs: number): Position[] {
  const receiver = new Receiver(
    `parked-${seed}-${intervalMs}`,
    { errorMeters: 5, statesAccuracy: false },
    new Random(seed),
  );
  return stepsBetween(endMs - (count - 1) * intervalMs, endMs, intervalMs).map((timeMs) =>
    receiver.fix({ spot: PARKING[0], speedMps: 0, heading: 0 }, timeMs),
  );
}

/** Moves a position far off. The stated accuracy stays as it was, because a receiver does not notice such errors. */
function outlierFrom([east, north]: Spot, random: Random): Spot {
  const meters = OUTLIER.leastMeters * (OUTLIER.mostMeters / OUTLIER.leastMeters) ** random.next();
  const radians = random.between(0, 2 * Math.PI);
  return [east + meters * Math.sin(radians), north + meters * Math.cos(radians)];
}

/** Adds a few copies dated 1,024 weeks ahead, as from a receiver that gets the GPS week rollover wrong. */
function withWildDates(upload: Position[], random: Random): Position[] {
  return upload.flatMap((position) => {
    if (!random.chance(WILD_DATE.chance)) return [position];
    return [
      position,
      { ...position, timestamp: new Date(Date.parse(position.timestamp) + WILD_DATE.aheadMs).toISOString() },
    ];
  });
}
