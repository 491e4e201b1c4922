import type { Alert } from '../../schemas/alert.ts';
import { createShape } from '../geo/shape.ts';
import { DAY_FENCES, DAY_INTERVAL_MS, type DrawnFence, type Tracker, type TrueFix } from './noisy-day.ts';

/** A vehicle is clearly on one side of a boundary once it has truly been this far from it for this long. */
const CLEARLY = { meters: 50, ms: 60_000 } as const;

/** docs/accuracy.md defines each count. */
export interface Score {
  excursions: number;
  missed: number;
  merged: number;
  breaches: number;
  late: number;
  false: number;
  doubled: number;
  borderline: number;
  parked: number;
  withdrawn: number;
  prompt: number;
}

/** Both ends are included. */
interface Span {
  fromMs: number;
  toMs: number;
}

type Stretch = Span & { side: 'forbidden' | 'permitted' | 'near'; isClear: boolean };
type Breach = Span & { late: boolean; createdAtMs: number };

/** Compares alerts, oldest first, with the truth. It throws if `breach` and `clear` do not alternate. */
export function scoreDay(trackers: readonly Tracker[], alerts: readonly Alert[]): Score {
  const score = {
    excursions: 0,
    missed: 0,
    merged: 0,
    breaches: 0,
    late: 0,
    false: 0,
    doubled: 0,
    borderline: 0,
    parked: 0,
    withdrawn: 0,
    prompt: 0,
  };
  for (const { vehicleId, isParked, truth, sent } of trackers) {
    const arrivals = new Map(sent.toReversed().map(({ madeAtMs, atMs }) => [madeAtMs, atMs]));
    const outliers = new Set(truth.filter(({ isOutlier }) => isOutlier).map(({ timeMs }) => timeMs));
    for (const fence of DAY_FENCES) {
      const raised = alerts.filter((alert) => alert.vehicleId === vehicleId && alert.fenceId === fence.id);
      const own = raised.filter(({ superseded }) => !superseded);
      const byOutliers = raised.filter(
        ({ type, timestamp }) => type === 'breach' && outliers.has(Date.parse(timestamp)),
      );
      score.withdrawn += byOutliers.filter(({ superseded }) => superseded).length;
      addUp(score, stretchesOf(truth, fence), breachesOf(own), arrivals);
      if (isParked) score.parked += own.filter(({ timestamp }) => outliers.has(Date.parse(timestamp))).length;
    }
  }
  return score;
}

/** `arrivals` says when each position first reached the server, by its time. */
function addUp(score: Score, stretches: Stretch[], breaches: Breach[], arrivals: Map<number, number>): void {
  const told = new Set<Breach>();
  for (const excursion of excursionsOf(stretches)) {
    const covering = breaches.filter((breach) => excursion.some((stretch) => overlap(stretch, breach)));
    score.excursions++;
    if (covering.length === 0) score.missed++;
    else if (covering.every((breach) => told.has(breach))) score.merged++;
    for (const breach of covering) told.add(breach);
  }
  for (const [index, breach] of breaches.entries()) {
    const during = stretches.filter((stretch) => overlap(stretch, breach));
    const isRepeat = (stretch: Stretch): boolean =>
      stretch.side === 'forbidden' && index > 0 && overlap(stretch, breaches[index - 1]);
    score.breaches++;
    if (breach.late) score.late++;
    const isFalse = during.every(({ side }) => side === 'permitted');
    if (!isFalse && breach.createdAtMs <= (arrivals.get(breach.fromMs) ?? 0)) score.prompt++;
    if (isFalse) score.false++;
    else if (during.some(isRepeat)) score.doubled++;
    else if (!told.has(breach)) score.borderline++;
  }
}

/** Groups the stretches spent clearly on the forbidden side. A stretch clearly on the permitted side ends a group. */
function excursionsOf(stretches: Stretch[]): Stretch[][] {
  const excursions: Stretch[][] = [[]];
  for (const stretch of stretches.filter(({ isClear }) => isClear)) {
    if (stretch.side === 'permitted') excursions.push([]);
    else excursions[excursions.length - 1].push(stretch);
  }
  return excursions.filter((excursion) => excursion.length > 0);
}

/** Cuts a track wherever its side of the fence changes. Lost positions do not help to make a stretch `isClear`. */
function stretchesOf(truth: readonly TrueFix[], { geometry, radiusMeters, rule }: DrawnFence): Stretch[] {
  const shape = createShape(geometry, radiusMeters);
  const stretches: Stretch[] = [];
  let seenFromMs = 0;
  for (const { timeMs, latitude, longitude, isLost } of truth) {
    let side: Stretch['side'] =
      shape.contains(latitude, longitude) === (rule === 'keep-in') ? 'permitted' : 'forbidden';
    if (!shape.isClearOfBoundary(latitude, longitude, CLEARLY.meters)) side = 'near';
    if (stretches.at(-1)?.side !== side) {
      stretches.push({ side, fromMs: timeMs, toMs: timeMs, isClear: false });
      seenFromMs = timeMs;
    }
    if (isLost) seenFromMs = timeMs + DAY_INTERVAL_MS;
    const stretch = stretches[stretches.length - 1];
    stretch.toMs = timeMs;
    stretch.isClear ||= side !== 'near' && timeMs - seenFromMs >= CLEARLY.ms;
  }
  return stretches;
}

function breachesOf(alerts: readonly Alert[]): Breach[] {
  return alerts.flatMap(
    ({ type, timestamp, createdAt, late = false, visitId, vehicleId, fenceId }, index) => {
      const opens = index % 2 === 0;
      if (opens ? type !== 'breach' : type !== 'clear' || visitId !== alerts[index - 1].visitId) {
        throw new Error(`The ${type} of ${vehicleId} and ${fenceId} at ${timestamp} is out of turn`);
      }
      const clear = alerts[index + 1];
      const toMs = clear ? Date.parse(clear.timestamp) - 1 : Number.POSITIVE_INFINITY;
      return opens ? [{ fromMs: Date.parse(timestamp), toMs, late, createdAtMs: Date.parse(createdAt) }] : [];
    },
  );
}

function overlap(one: Span, other: Span): boolean {
  return one.fromMs <= other.toMs && other.fromMs <= one.toMs;
}
