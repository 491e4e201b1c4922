import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { Page } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Grouping, TimeOnSiteQuery } from '../../schemas/report.ts';
import { Dictionary } from '../collections/dictionary.ts';
import { SortedIds } from '../collections/sorted-ids.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { readCursor, toPage } from '../search/paging.ts';
import { checkTimeZone } from '../text/time.ts';
import { Days } from './days.ts';
import { type SpanColumns, type VisitedFence, valueAt } from './span-columns.ts';

const MAX_REPORT_ROWS = 500_000;
/** More vehicles than a report can meet. */
const VEHICLE_NUMBERS = 2 ** 26;

/** How a report is cut into rows, and which of them are wanted. */
export interface ReportLayout {
  groupings: readonly Grouping[];
  timeZone: string;
  afterKey?: string;
  limit?: number;
}

/** A row of a report. It has only what the report is grouped by. */
export interface Group<Sum> {
  vehicleId: string | undefined;
  /** As its latest visit names it. */
  fence: VisitedFence | undefined;
  day: string | undefined;
  latestStartMs: number;
  sum: Sum;
}

/** What one report makes of the spans in some columns. */
export interface Adder<Sum> {
  /** The part of a span that counts, if any does. `vehicle` is a number that stays the same for the whole report. */
  clip(row: number, vehicle: number): [fromMs: number, toMs: number] | undefined;
  /** Takes that part, or each day of it. */
  add(
    sum: Sum,
    row: number,
    fromMs: number,
    toMs: number,
    part: { isFirst: boolean; startsDay: boolean },
  ): void;
}

export function readReportQuery(
  query: Pick<TimeOnSiteQuery, 'groupBy' | 'timeZone' | 'cursor' | 'limit'>,
  defaultGroupings: readonly Grouping[],
  serverTimeZone: string,
): ReportLayout {
  const { groupBy = defaultGroupings, timeZone = serverTimeZone, cursor, limit } = query;
  checkTimeZone(timeZone, 'timeZone');
  const afterKey = readCursor(cursor, ['string'])?.[0] as string | undefined;
  return { groupings: [...new Set(groupBy)], timeZone, afterKey, limit };
}

/** The rows of a report. It files spans by vehicle, fence and day, and cuts them at midnight. */
export class ReportTable<Sum> {
  readonly #layout: ReportLayout;
  readonly #newSum: () => Sum;
  readonly #isByVehicle: boolean;
  readonly #days: Days | undefined;
  readonly #vehicles = new Dictionary<string>();
  readonly #fences = new Dictionary<string>();
  /** By day, and then by a number that stands for the vehicle and the fence. */
  readonly #groups = new Map<string | undefined, Map<number, Group<Sum>>>();
  /** By the text that sorts them. */
  readonly #groupsByKey = new Map<string, Group<Sum>>();

  constructor(layout: ReportLayout, newSum: () => Sum) {
    this.#layout = layout;
    this.#newSum = newSum;
    this.#isByVehicle = layout.groupings.includes('vehicle');
    this.#days = layout.groupings.includes('day') ? new Days(layout.timeZone) : undefined;
  }

  /** Takes the rows in the order given. The columns must have fences just if the report is grouped by them. */
  async add(spans: SpanColumns, rows: Uint32Array, { clip, add }: Adder<Sum>): Promise<void> {
    const { vehicles, fences, startMs } = spans;
    const vehicleNumbers = vehicles.values.map((id) => this.#vehicles.numberOf(id));
    const fenceNumbers = fences?.values.map((fence) => this.#fences.numberOf(fenceKeyOf(fence))) ?? [];
    const pacer = new Pacer();
    for (let place = 0; place < rows.length; place++) {
      if (pacer.isDue()) await pacer.pause();
      const row = rows[place];
      const vehicle = vehicleNumbers[vehicles.numbers[row]];
      const counted = clip(row, vehicle);
      if (!counted) continue;
      const fence = fences ? fenceNumbers[fences.numbers[row]] : 0;
      let fromMs = counted[0];
      do {
        const day = this.#days?.at(fromMs);
        const toMs = day ? Math.min(counted[1], day.endMs) : counted[1];
        const group = this.#groupOf(day?.name, vehicle, fence);
        if (fences) nameFence(group, valueAt(fences, row), startMs[row]);
        add(group.sum, row, fromMs, toMs, {
          isFirst: fromMs === counted[0],
          startsDay: fromMs === day?.startMs,
        });
        fromMs = toMs;
        if (fromMs < counted[1] && pacer.isDue(8)) await pacer.pause();
      } while (fromMs < counted[1]);
    }
  }

  /** The sum of one fence, in a report that is grouped by nothing else. */
  sumOfFence(fence: VisitedFence, latestStartMs: number): Sum {
    const group = this.#groupOf(undefined, 0, this.#fences.numberOf(fenceKeyOf(fence)));
    nameFence(group, fence, latestStartMs);
    return group.sum;
  }

  /** Sorts the rows by their groupings, in the order given. */
  async page<Item>(show: (group: Group<Sum>) => Item): Promise<Page<Item>> {
    const { afterKey, limit = Infinity } = this.#layout;
    const byKey = this.#groupsByKey;
    const pacer = new Pacer();
    const matches: { item: Item; key: [string] }[] = [];
    for (const key of await new SortedIds(byKey.keys(), () => true).after(afterKey, limit + 1)) {
      matches.push({ item: show(byKey.get(key) as Group<Sum>), key: [key] });
      if (pacer.isDue()) await pacer.pause();
    }
    return toPage(matches, limit);
  }

  #groupOf(day: string | undefined, vehicle: number, fence: number): Group<Sum> {
    let groups = this.#groups.get(day);
    if (!groups) {
      groups = new Map();
      this.#groups.set(day, groups);
    }
    const number = this.#isByVehicle ? vehicle + fence * VEHICLE_NUMBERS : fence;
    let group = groups.get(number);
    if (!group) {
      group = this.#newGroup(day, vehicle, fence);
      groups.set(number, group);
    }
    return group;
  }

  #newGroup(day: string | undefined, vehicle: number, fence: number): Group<Sum> {
    if (this.#groupsByKey.size === MAX_REPORT_ROWS) throw tooManyRows();
    const vehicleId = this.#isByVehicle ? this.#vehicles.values[vehicle] : undefined;
    const parts = { vehicle: vehicleId, fence: this.#fences.values[fence], day };
    const group = { vehicleId, fence: undefined, day, latestStartMs: -Infinity, sum: this.#newSum() };
    this.#groupsByKey.set(
      this.#layout.groupings.map((grouping) => parts[grouping]).join(KEY_SEPARATOR),
      group,
    );
    return group;
  }
}

function nameFence(group: Group<unknown>, fence: VisitedFence, startMs: number): void {
  if (startMs < group.latestStartMs) return;
  group.fence = fence;
  group.latestStartMs = startMs;
}

function fenceKeyOf({ fenceId, fenceOwner = '' }: VisitedFence): string {
  return fenceId + KEY_SEPARATOR + fenceOwner;
}

function tooManyRows(): Refusal {
  const message = `This report has over ${MAX_REPORT_ROWS.toLocaleString('en')} rows: narrow from and to, or group by less.`;
  return new Refusal('invalid', message, 'groupBy');
}
