import { readFenceLabel } from '../../../../schemas/records/fence-label.ts';
import { shownOwner } from '../../../../schemas/records/fields.ts';
import { type Gap, readGaps } from '../../../../schemas/records/gaps.ts';
import { Dictionary } from '../../../collections/dictionary.ts';
import type { Listed, SpanColumns, VisitedFence } from '../../../history/span-columns.ts';
import type { SpanQuery } from '../../../ports/history.ts';
import { LATITUDE, LONGITUDE, type RowSource, VEHICLE } from './rows.ts';
import { type Filter, Scan } from './scan.ts';
import type { Subjects } from './subjects.ts';
import { ABSENT, type TableLayout } from './table-layout.ts';

/** They take about 40 bytes each. */
const PART_SIZE = 500_000;
const RECENT_LABELS = 2 ** 19;
const FIRST_CAPACITY = 1024;
/** The column that holds each total, and how many of its units make one of the total's. */
const TOTALS = {
  distanceMeters: { name: 'distanceMeters', units: 1 },
  idleSeconds: { name: 'idleMs', units: 1000 },
};

export interface SpanPart {
  columns: SpanColumns;
  /** Where the next part begins. Infinity if there is none. */
  nextStartMs: number;
}

type Name = 'start' | 'end' | 'vehicle' | 'gaps' | 'fence' | 'total' | 'latitude' | 'longitude';

/** Gathers the earliest spans as columns. Those with one start come together, so a start is cursor enough. */
export class SpanScan extends Scan<SpanPart> {
  readonly #query: SpanQuery;
  readonly #layout: TableLayout;
  readonly #subjects: Subjects;
  readonly #gapsText: number;
  readonly #totalColumn: number;
  readonly #partSize: number;
  readonly #labels = new Dictionary<string>();
  /** By the hash that each row has of its fence, the label last met. That is quicker than hashing the label itself. */
  readonly #recentLabels: Uint32Array;
  /** The first stands for none. */
  readonly #gaps = [''];
  /** A column that is not wanted stays empty. */
  readonly #kept: Record<Name, Float64Array>;
  #rowCount = 0;
  #trimAt: number;

  constructor(
    filter: Filter,
    query: SpanQuery,
    firstStartMs: number,
    layout: TableLayout,
    subjects: Subjects,
  ) {
    super(filter, false);
    this.#query = query;
    this.#layout = layout;
    this.#subjects = subjects;
    this.#gapsText = layout.texts.indexOf('gapsNumber');
    this.#totalColumn = query.total ? layout.numbers.indexOf(TOTALS[query.total].name) : ABSENT;
    this.#partSize = query.partSize ?? PART_SIZE;
    this.#trimAt = 2 * this.#partSize;
    this.#recentLabels = new Uint32Array(query.withFences ? RECENT_LABELS : 0);
    this.lowMs = firstStartMs;
    const column = (isWanted: unknown = true): Float64Array =>
      new Float64Array(isWanted ? FIRST_CAPACITY : 0);
    this.#kept = {
      start: column(),
      end: column(),
      vehicle: column(),
      gaps: column(this.#gapsText !== ABSENT),
      fence: column(query.withFences === true),
      total: column(query.total !== undefined),
      latitude: column(query.area !== undefined),
      longitude: column(query.area !== undefined),
    };
  }

  finish(): SpanPart {
    const { withFences, total, area } = this.#query;
    const column = (name: Name): Float64Array => this.#kept[name].slice(0, this.#rowCount);
    const gaps = new Map<number, Gap[]>();
    if (this.#gaps.length > 1)
      for (const [row, number] of column('gaps').entries())
        if (number > 0) gaps.set(row, readGaps(this.#gaps[number]));
    const columns = {
      startMs: column('start'),
      endMs: column('end'),
      vehicles: this.#vehicles(),
      gaps,
      fences: withFences ? this.#fences() : undefined,
      totals: total && column('total').map((value) => value / TOTALS[total].units || 0),
      places: area && { latitude: column('latitude'), longitude: column('longitude') },
    };
    return { columns, nextStartMs: this.highMs + 1 };
  }

  protected take(source: RowSource, row: number, timeMs: number): void {
    const kept = this.#kept;
    if (this.#rowCount === kept.start.length) this.#grow();
    const at = this.#rowCount++;
    kept.start[at] = timeMs;
    kept.end[at] = source.value(row, this.#layout.end);
    kept.vehicle[at] = source.value(row, VEHICLE);
    if (kept.gaps.length > 0) {
      const text = source.text(row, this.#gapsText);
      kept.gaps[at] = text === '' ? 0 : this.#gaps.push(text) - 1;
    }
    if (kept.fence.length > 0) kept.fence[at] = this.#labelNumber(source, row);
    if (kept.total.length > 0) kept.total[at] = source.value(row, this.#totalColumn);
    if (kept.latitude.length > 0) {
      kept.latitude[at] = source.value(row, LATITUDE);
      kept.longitude[at] = source.value(row, LONGITUDE);
    }
    if (this.#rowCount >= this.#trimAt) this.#trim();
  }

  #labelNumber(source: RowSource, row: number): number {
    const label = source.text(row, this.#layout.fenceText);
    const slot = source.value(row, this.#layout.fenceHash) & (RECENT_LABELS - 1);
    if (this.#labels.values[this.#recentLabels[slot]] !== label)
      this.#recentLabels[slot] = this.#labels.numberOf(label);
    return this.#recentLabels[slot];
  }

  #grow(): void {
    for (const [name, values] of Object.entries(this.#kept)) {
      this.#kept[name as Name] = new Float64Array(2 * values.length);
      this.#kept[name as Name].set(values);
    }
  }

  #trim(): void {
    const startsMs = this.#kept.start.slice(0, this.#rowCount);
    const highMs = startsMs.toSorted()[this.#partSize - 1];
    for (const values of Object.values(this.#kept)) {
      if (values.length === 0) continue;
      this.#rowCount = 0;
      for (let row = 0; row < startsMs.length; row++)
        if (startsMs[row] <= highMs) values[this.#rowCount++] = values[row];
    }
    this.highMs = highMs;
    this.#trimAt = 2 * this.#rowCount;
  }

  #vehicles(): Listed<string> {
    const { vehicles } = this.#subjects;
    const own = new Dictionary<number>();
    const numbers = new Uint32Array(this.#kept.vehicle.subarray(0, this.#rowCount));
    for (let row = 0; row < numbers.length; row++) numbers[row] = own.numberOf(numbers[row]);
    return { numbers, values: own.values.map((number) => vehicles.nameOf(number)) };
  }

  #fences(): Listed<VisitedFence> {
    return {
      numbers: new Uint32Array(this.#kept.fence.subarray(0, this.#rowCount)),
      values: this.#labels.values.map((label) => {
        const { id, name, owner } = readFenceLabel(label);
        return { fenceId: id, fenceName: name, fenceOwner: shownOwner(owner) };
      }),
    };
  }
}
