import { type LegRow, STOPS, StopRow, TRIPS, TripRow } from '../../schemas/records/leg.ts';
import { NO_PROFILE, type Profile } from '../../schemas/records/profile.ts';
import type { CatalogueView } from '../fences/catalogue-view.ts';
import { recordNameOf } from '../stream/blocks/codec.ts';
import { packBlocks, readRows } from '../stream/blocks/column-writer.ts';
import type { LegListener } from './detector.ts';
import type { Motion, Progress } from './motion.ts';

/** Makes the rows of what a detector finds. */
export class LegWriter implements LegListener {
  /** Whose legs come next. */
  vehicle: { id: string; profile: Profile } = { id: '', profile: NO_PROFILE };
  readonly #catalogue: { readonly view: CatalogueView };
  readonly #add: (row: LegRow) => void;

  constructor(catalogue: { readonly view: CatalogueView }, add: (row: LegRow) => void) {
    this.#catalogue = catalogue;
    this.#add = add;
  }

  onTrip(motion: Motion, endMs: number): void {
    const row = this.#fill(
      new TripRow(),
      motion.tripStartMs,
      endMs,
      motion.fromLatitude,
      motion.fromLongitude,
    );
    if (endMs !== Infinity) {
      Object.assign(row, tripTotals(motion, endMs));
      // A trip that is cut short has not come to rest at its place.
      const isAtRest = endMs === motion.arrivedMs;
      row.toLatitude = isAtRest ? motion.placeLatitude : motion.lastLatitude;
      row.toLongitude = isAtRest ? motion.placeLongitude : motion.lastLongitude;
      row.toFences = this.#fencesAt(row.toLatitude, row.toLongitude);
    }
    this.#add(row);
  }

  onStop(motion: Motion, endMs: number): void {
    const row = this.#fill(
      new StopRow(),
      motion.arrivedMs,
      endMs,
      motion.placeLatitude,
      motion.placeLongitude,
    );
    if (endMs !== Infinity) row.idleMs = motion.idleMs;
    this.#add(row);
  }

  #fill<Row extends LegRow>(
    row: Row,
    timeMs: number,
    endMs: number,
    latitude: number,
    longitude: number,
  ): Row {
    row.vehicleId = this.vehicle.id;
    row.profile = this.vehicle.profile;
    row.timeMs = timeMs;
    row.endMs = endMs;
    row.latitude = latitude;
    row.longitude = longitude;
    row.fences = this.#fencesAt(latitude, longitude);
    return row;
  }

  #fencesAt(latitude: number, longitude: number): string {
    const { scopes } = this.#catalogue.view;
    const count = scopes.lookUp(this.vehicle.id, this.vehicle.profile, latitude, longitude);
    const found = scopes.found
      .slice(0, count)
      .filter(({ kind, shape }) => kind === 'drawn' && shape.contains(latitude, longitude));
    return JSON.stringify([...new Set(found.map(({ id }) => id))].sort());
  }
}

/** If no speed was stated or could be measured, the mean speed stands in for the highest. */
export function tripTotals(motion: Progress, endMs: number): Pick<TripRow, 'distanceMeters' | 'maxSpeedKmh'> {
  const kmh = motion.maxSpeedKmh || (3600 * motion.tripMeters) / Math.max(1000, endMs - motion.tripStartMs);
  return { distanceMeters: Math.round(motion.tripMeters), maxSpeedKmh: Math.round(100 * kmh) / 100 };
}

/** Holds the latest word on each leg. */
export class Legs {
  readonly #rows = new Map<string, LegRow>();

  add(row: LegRow): void {
    this.#rows.set(keyOf(row), row);
  }

  /** The same leg, as it is held. */
  get(row: LegRow): LegRow | undefined {
    return this.#rows.get(keyOf(row));
  }

  take(): LegRow[] {
    const rows = [...this.#rows.values()];
    this.#rows.clear();
    return rows;
  }
}

export function packLegs(rows: readonly LegRow[]): Uint8Array[] {
  return [
    ...packBlocks(
      TRIPS,
      rows.filter((row) => row instanceof TripRow),
    ),
    ...packBlocks(
      STOPS,
      rows.filter((row) => row instanceof StopRow),
    ),
  ];
}

export function unpackLegs(blocks: readonly Uint8Array[]): LegRow[] {
  return blocks.flatMap((block): LegRow[] =>
    recordNameOf(block) === TRIPS.name ? readRows(TRIPS, [block]) : readRows(STOPS, [block]),
  );
}

/** The row that deletes a leg. */
export function removalOf(row: LegRow): LegRow {
  return Object.assign(row instanceof TripRow ? new TripRow() : new StopRow(), row, { removed: true });
}

function keyOf(row: LegRow): string {
  return `${row instanceof TripRow ? 'trip' : 'stop'} ${row.timeMs} ${row.vehicleId}`;
}
