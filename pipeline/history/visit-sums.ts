import { clipGaps, totalMs } from '../../schemas/records/gaps.ts';
import { rowNumbers } from '../collections/row-numbers.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { TimeRange } from '../search/filters.ts';
import { type ReportLayout, ReportTable } from './report-table.ts';
import { type FenceSum, inOrderOfTime, type SpanColumns } from './span-columns.ts';

export interface VisitSum {
  visits: number;
  durationMs: number;
  unknownMs: number;
}

export interface SumOptions extends TimeRange {
  nowMs: number;
  minSeconds?: number;
  /** For the visits that come with their places. */
  contains?(latitude: number, longitude: number): boolean;
}

/** Adds up the time of visits by vehicle, fence or day. */
export class VisitSums {
  readonly table: ReportTable<VisitSum>;
  readonly #options: SumOptions;
  /** Where fences are added together: until when each vehicle's time has been counted. */
  readonly #countedUntilMs: number[] | undefined;

  constructor(layout: ReportLayout, options: SumOptions) {
    this.table = new ReportTable(layout, () => ({ visits: 0, durationMs: 0, unknownMs: 0 }));
    this.#options = options;
    this.#countedUntilMs = layout.groupings.includes('fence') ? undefined : [];
  }

  /** Only for a report that is grouped by fence alone. */
  async addWhole(sums: readonly FenceSum[]): Promise<void> {
    const pacer = new Pacer();
    for (const { fence, visits, durationMs, latestStartMs } of sums) {
      const sum = this.table.sumOfFence(fence, latestStartMs);
      sum.visits += visits;
      sum.durationMs += durationMs;
      if (pacer.isDue()) await pacer.pause();
    }
  }

  /** Takes visits that overlap the range. Unless it groups by fence, they must start no earlier than those before. */
  add(visits: SpanColumns): Promise<void> {
    const { fromMs = -Infinity, toMs = Infinity, nowMs, minSeconds = 0, contains } = this.#options;
    const { places, gaps } = visits;
    const countedUntilMs = this.#countedUntilMs;
    const rows = countedUntilMs ? inOrderOfTime(visits.startMs) : rowNumbers(visits.startMs.length);
    /** Whether the visit in hand only carries on from one that has been counted. */
    let overlaps = false;
    return this.table.add(visits, rows, {
      clip(row: number, vehicle: number): [number, number] | undefined {
        const visitStartMs = visits.startMs[row];
        const visitEndMs = visits.endMs[row] === Infinity ? Math.max(nowMs, visitStartMs) : visits.endMs[row];
        if (minSeconds > 0 && visitEndMs - visitStartMs - totalMs(gaps.get(row) ?? []) < minSeconds * 1000)
          return undefined;
        if (places && contains && !contains(places.latitude[row], places.longitude[row])) return undefined;
        const startMs = Math.max(fromMs, visitStartMs);
        const endMs = Math.min(toMs, visitEndMs);
        // An open visit overlaps any later window, but has spent no time in it yet.
        if (startMs >= endMs && startMs > visitStartMs) return undefined;
        if (!countedUntilMs) return [startMs, endMs];
        while (countedUntilMs.length <= vehicle) countedUntilMs.push(-Infinity);
        const untilMs = countedUntilMs[vehicle];
        overlaps = startMs < untilMs;
        if (overlaps && endMs <= untilMs) return undefined;
        countedUntilMs[vehicle] = endMs;
        return [Math.max(startMs, untilMs), endMs];
      },
      add(sum, row, startMs, endMs, { startsDay }): void {
        if (!overlaps || startsDay) sum.visits++;
        const own = gaps.get(row);
        const unknownMs = own ? totalMs(clipGaps(own, startMs, endMs)) : 0;
        sum.durationMs += endMs - startMs - unknownMs;
        sum.unknownMs += unknownMs;
      },
    });
  }
}
