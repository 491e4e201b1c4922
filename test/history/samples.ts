import fc from 'fast-check';
import type { Area, Point } from '../../pipeline/geo/box.ts';
import { AlertBlockWriter, AlertRow, packAlerts } from '../../pipeline/stream/blocks/alert-block.ts';
import { packRows } from '../../pipeline/stream/blocks/column-writer.ts';
import {
  PositionBlockWriter,
  PositionRow,
  packPositions,
} from '../../pipeline/stream/blocks/position-block.ts';
import { writeFenceLabel } from '../../schemas/records/fence-label.ts';
import { REJECTIONS, RejectionRow } from '../../schemas/records/rejection.ts';
import type { Rejection } from '../../schemas/rejection.ts';

export const START_MS = Date.UTC(2026, 0, 31, 12);
export const HOUR_MS = 3_600_000;
const SPAN_MS = 30 * HOUR_MS;
export const VEHICLES = ['bus-1', 'bus-10', '__proto__', 'a:{b}', '🚚', 'Z "quoted"', '7'];
export const OWNERS = ['', 'acme', 'zeta'];
export const FENCE_IDS = ['depot', 'tether:bus-1', 'a "b" \\', '🏠'];

/** A city, both poles, and both sides of 180°. */
const CENTERS = [
  [30.27, -97.74],
  [90, 0],
  [-90, 40],
  [-16.8, 180],
  [51.48, 0],
];

const fraction = fc.noBias(fc.integer({ min: -1e6, max: 1e6 })).map((value) => value / 1e6);
const wrap = (longitude: number) =>
  Math.abs(longitude) > 180 ? longitude - Math.sign(longitude) * 360 : longitude;

export const place: fc.Arbitrary<Point> = fc
  .tuple(fc.constantFrom(...CENTERS), fraction, fraction, fc.boolean())
  .map(([[latitude, longitude], north, east, isShort]) => {
    const round = (degrees: number) => (isShort ? Number(degrees.toFixed(5)) : degrees) + 0;
    return {
      latitude: round(Math.max(-90, Math.min(90, latitude + north / 7))),
      longitude: round(wrap(longitude + east * (Math.abs(latitude) === 90 ? 180 : 1 / 7))),
    };
  });

export const area: fc.Arbitrary<Area> = fc.oneof(
  fc
    .tuple(place, fc.constantFrom(800, 6000, 20_000, 9_000_000))
    .map(([center, radiusMeters]) => ({ ...center, radiusMeters })),
  fc.tuple(place, fc.constantFrom(0.03, 0.2, 100)).map(([{ latitude, longitude }, half]) => ({
    west: wrap(longitude - half),
    south: Math.max(-90, latitude - half),
    east: wrap(longitude + half),
    north: Math.min(90, latitude + half),
  })),
);

/** Across a month's end, with many on the hour so that times tie and fall on the ends of windows. */
export const time = fc.oneof(
  fc.noBias(fc.integer({ min: START_MS, max: START_MS + SPAN_MS })),
  fc.noBias(fc.integer({ min: 0, max: SPAN_MS / HOUR_MS })).map((hours) => START_MS + hours * HOUR_MS),
);

const profile = fc.record({
  owner: fc.constantFrom(...OWNERS),
  tags: fc.constantFrom([], ['night', 'cold']),
});
const reading = fc.oneof(
  fc.constant(Number.NaN),
  fc.nat(35_999).map((hundredths) => hundredths / 100),
);

export const anyPosition = fc
  .record({
    vehicleId: fc.constantFrom(...VEHICLES),
    timeMs: time,
    place,
    speedKmh: reading,
    heading: reading,
    accuracyMeters: reading,
    attributes: fc.constantFrom(
      '',
      '{"available":true}',
      '{"available":false,"load":7}',
      '{"load":"7","é":"🚚"}',
    ),
    late: fc.boolean(),
    tie: fc.nat(2),
    profile,
  })
  .map(({ place, ...fields }) => position({ ...place, ...fields }));

/** The alerts of one visit or breach, which may still be open. */
export const anyEpisode = fc
  .record({
    vehicleId: fc.constantFrom(...VEHICLES),
    fenceId: fc.constantFrom(...FENCE_IDS),
    isAdmins: fc.boolean(),
    types: fc.constantFrom<AlertRow['type'][]>(
      ['enter'],
      ['breach'],
      ['enter', 'exit'],
      ['breach', 'clear'],
      ['enter', 'dwell', 'exit'],
    ),
    startMs: time,
    stepMs: fc.constantFrom(0, 1500, HOUR_MS, 9 * HOUR_MS),
    start: place,
    end: place,
    speedKmh: reading,
    late: fc.boolean(),
    initial: fc.boolean(),
    reason: fc.constantFrom(undefined, 'deleted' as const),
    profile,
  })
  .map(({ fenceId, isAdmins, types, startMs, stepMs, start, end, reason, ...fields }) =>
    types.map((type, sequence) =>
      alert({
        ...fields,
        ...(sequence === 0 ? start : end),
        type,
        sequence,
        fenceLabel: label(fenceId, isAdmins ? '' : fields.profile.owner),
        timeMs: startMs + sequence * stepMs,
        visitStartMs: startMs,
        visitLatitude: start.latitude,
        visitLongitude: start.longitude,
        reason: type === 'exit' ? reason : undefined,
      }),
    ),
  );

export function position(fields: Partial<PositionRow>): PositionRow {
  const defaults = { vehicleId: 'bus-1', timeMs: START_MS, latitude: 30.27, longitude: -97.74 };
  return Object.assign(new PositionRow(), defaults, { receivedAtMs: START_MS + SPAN_MS }, fields);
}

export function alert(fields: Partial<AlertRow>): AlertRow {
  const defaults = {
    vehicleId: 'bus-1',
    timeMs: START_MS,
    latitude: 30.27,
    longitude: -97.74,
    distanceMeters: 12.3,
  };
  const visit = { visitStartMs: START_MS, visitLatitude: 30.27, visitLongitude: -97.74 };
  return Object.assign(
    new AlertRow(),
    defaults,
    visit,
    { fenceLabel: label('depot'), createdAtMs: START_MS + SPAN_MS },
    fields,
  );
}

export function label(id: string, owner = '', name = id): string {
  const geometry = { type: 'Point' as const, coordinates: [-97.74, 30.27] as [number, number] };
  return writeFenceLabel({ owner, id, name, geometry, radiusMeters: 300 });
}

export function positionBlock(rows: readonly PositionRow[]): Uint8Array {
  const writer = new PositionBlockWriter();
  for (const row of rows) writer.add(row);
  return packPositions(writer.finish());
}

export function alertBlock(rows: readonly AlertRow[]): Uint8Array {
  const writer = new AlertBlockWriter();
  for (const row of rows) writer.add(row);
  return packAlerts(writer.finish());
}

export function rejectionBlock(rejections: readonly Rejection[]): Uint8Array {
  return packRows(REJECTIONS, rejections.map(RejectionRow.of));
}

/** The first of each. */
export function distinct<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const firsts = new Map<string, Item>();
  for (const item of items) if (!firsts.has(keyOf(item))) firsts.set(keyOf(item), item);
  return [...firsts.values()];
}
