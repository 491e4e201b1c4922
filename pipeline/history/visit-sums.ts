import { clipGaps, type Gap, totalMs } from '../../schemas/records/gaps.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Grouping } from '../../schemas/report.ts';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import { Dictionary } from '../collections/dictionary.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { TimeRange } from '../search/filters.ts';
import { Days } from './time-on-site-days.ts';
import type { VisitColumns, VisitedFence } from './visit-columns.ts';

export const MAX_REPORT_ROWS = 500_000;
/** More vehicles than a report can meet. */
const VEHICLE_NUMBERS = 2 ** 26;

export interface Sum {
  vehicleId: string;
  /** As its latest visit names it. */
  fence: VisitedFence;
  day: string | undefined;
  visits: number;
  durationMs: number;
  unknownMs: number;
}

export interface SumOptions extends TimeRange {
  timeZone: string;
  nowMs: number;
  minSeconds?: number;
  contains?(latitude: number, longitude: number): boolean;
}

/** Adds up the time of visits by vehicle, fence or day. */
export class VisitSums {
  readonly sums: Sum[] = [];
  readonly #groupings: readonly Grouping[];
  readonly #options: SumOptions;
  readonly #days: Days | undefined;
  readonly #vehicles = new Dictionary<string>();
  readonly #fences = new Dictionary<string>();
  /** By day, and then by a number that stands for the vehicle and the fence. */
  readonly #groups = new Map<string | undefined, Map<number, Sum>>();
  /** Where fences are added together: until when each vehicle's time has been counted. */
  readonly #countedUntilMs: number[] = [];

  constructor(groupings: readonly Grouping[], options: SumOptions) {
    this.#groupings = groupings;
    this.#options = options;
    this.#days = groupings.includes('day') ? new Days(options.timeZone) : undefined;
  }

  /** Takes visits that overlap the range, and that start no earlier than those before. */
  async add(visits: VisitColumns): Promise<void> {
    const { fromMs = -Infinity, toMs = Infinity, nowMs, minSeconds = 0, contains } = this.#options;
    const [byVehicle, byFence] = [this.#groupings.includes('vehicle'), this.#groupings.includes('fence')];
    const vehicles = visits.vehicleIds.map((id) => this.#vehicles.numberOf(id));
    const fences = byFence ? visits.fences.map((fence) => this.#fences.numberOf(fenceKeyOf(fence))) : [];
    const countedUntilMs = this.#countedUntilMs;
    while (countedUntilMs.length < this.#vehicles.values.length) countedUntilMs.push(-Infinity);
    const pacer = new Pacer();
    for (let row = 0; row < visits.startMs.length; row++) {
      if (pacer.isDue()) await pacer.pause();
      const visitStartMs = visits.startMs[row];
      const visitEndMs = visits.endMs[row] === Infinity ? Math.max(nowMs, visitStartMs) : visits.endMs[row];
      const gaps = visits.gaps.get(row);
      if (minSeconds > 0 && visitEndMs - visitStartMs - totalMs(gaps ?? []) < minSeconds * 1000) continue;
      if (contains && !contains(visits.latitude[row], visits.longitude[row])) continue;
      const endMs = Math.min(toMs, visitEndMs);
      let startMs = Math.max(fromMs, visitStartMs);
      // An open visit overlaps any later window, but has spent no time in it yet.
      if (startMs >= endMs && startMs > visitStartMs) continue;
      const vehicle = vehicles[visits.vehicleNumber[row]];
      const overlaps = startMs < countedUntilMs[vehicle];
      if (overlaps && endMs <= countedUntilMs[vehicle]) continue;
      startMs = Math.max(startMs, countedUntilMs[vehicle]);
      if (!byFence) countedUntilMs[vehicle] = endMs;
      const fenceNumber = visits.fenceNumber[row];
      const group =
        (byVehicle ? vehicle : 0) + (byFence ? fences[fenceNumber] * (byVehicle ? VEHICLE_NUMBERS : 1) : 0);
      do {
        const day = this.#days?.at(startMs);
        const partEndMs = Math.min(endMs, day?.endMs ?? Infinity);
        const sum = this.#sumOf(day?.name, group, vehicle, visits.fences[fenceNumber]);
        if (!overlaps || startMs === day?.startMs) sum.visits++;
        addTime(sum, startMs, partEndMs, gaps);
        if (day && pacer.isDue(8)) await pacer.pause();
        startMs = partEndMs;
      } while (startMs < endMs);
    }
  }

  #sumOf(day: string | undefined, group: number, vehicle: number, fence: VisitedFence): Sum {
    let sums = this.#groups.get(day);
    if (!sums) {
      sums = new Map();
      this.#groups.set(day, sums);
    }
    let sum = sums.get(group);
    if (!sum) {
      sum = { vehicleId: this.#vehicles.values[vehicle], fence, day, visits: 0, durationMs: 0, unknownMs: 0 };
      sums.set(group, sum);
      if (this.sums.push(sum) > MAX_REPORT_ROWS) throw tooManyRows();
    }
    sum.fence = fence;
    return sum;
  }
}

export function fenceKeyOf({ fenceId, fenceOwner = '' }: VisitedFence): string {
  return fenceId + KEY_SEPARATOR + fenceOwner;
}

function addTime(sum: Sum, fromMs: number, toMs: number, gaps: Gap[] | undefined): void {
  const unknownMs = gaps ? totalMs(clipGaps(gaps, fromMs, toMs)) : 0;
  sum.durationMs += toMs - fromMs - unknownMs;
  sum.unknownMs += unknownMs;
}

export function tooManyRows(): Refusal {
  const message = `This report has over ${MAX_REPORT_ROWS.toLocaleString('en')} rows: narrow from and to, or group by less.`;
  return new Refusal('invalid', message, 'groupBy');
}
