import { DEFAULT_MARGIN_METERS, type Fence, tetherId } from '../../schemas/fence.ts';
import { lineOf, pointOf, polygonOf, type Spot } from './ground.ts';
import { townStreets } from './streets.ts';
import { NORTH_BANK as NORTH, outlineOf, SOUTH_BANK as SOUTH } from './town-plan.ts';

/**
 * Every simulated id and tag starts with this, and the simulated fences apply only to those ids and tags. So a
 * simulation neither replaces a user's fences nor raises alerts for a user's vehicles.
 */
export const SIM_PREFIX = 'sim-';

export type VehicleKind = 'car' | 'bus' | 'van' | 'courier';

export const tagOf = (kind: string): string => SIM_PREFIX + kind;

export const TETHER = { vehicleId: `${SIM_PREFIX}car-1`, home: SOUTH.place(8, 10), radiusMeters: 350 };

/** The sites that vans visit. */
export const SITES = [
  { id: 'depot', name: 'Westgate depot', spot: NORTH.place(4, 7), radiusMeters: 150 },
  { id: 'market', name: 'Midtown market', spot: SOUTH.place(24, 4), radiusMeters: 140 },
  { id: 'hospital', name: 'Cedar Heights hospital', spot: NORTH.place(32, 12), radiusMeters: 160 },
  { id: 'building-site', name: 'Lantern Hill building site', spot: NORTH.place(44, 7), radiusMeters: 130 },
  { id: 'warehouse', name: 'Southfield warehouse', spot: SOUTH.place(26, 13), radiusMeters: 150 },
  { id: 'harbour', name: 'Harbour', spot: SOUTH.place(40, 2), radiusMeters: 250 },
];

/** Buses go out along the waypoints and come back the same way. */
export const BUS_LINES: readonly Spot[][] = [
  [NORTH.place(16, 15), NORTH.place(16, 4), SOUTH.place(16, 0), SOUTH.place(23, 7), SOUTH.place(28, 12)],
  [SOUTH.place(1, 7), SOUTH.place(21, 7), SOUTH.place(43, 7)],
  [SOUTH.place(8, 13), SOUTH.place(8, 0), NORTH.place(28, 10), NORTH.place(56, 10), SOUTH.place(36, 12)],
  [NORTH.place(28, 15), NORTH.place(28, 4), SOUTH.place(28, 0), SOUTH.place(16, 12)],
];

export function busRoute(line: number): number[] {
  const streets = townStreets();
  return streets.route(BUS_LINES[line].map((spot) => streets.nearest(spot)));
}

/** One or more of each kind of rule. None of them notifies anyone. */
export function townFences(): Fence[] {
  const [vans, everyone] = [[tagOf('van')], ['car', 'bus', 'van', 'courier'].map(tagOf)];
  // A large fleet has hundreds of buses on each line, which would all be near each other.
  const buses = Array.from({ length: 12 }, (_, index) => `${SIM_PREFIX}bus-${index + 1}`);
  const fences: Omit<Fence, 'marginMeters'>[] = [
    ...SITES.map(({ spot, ...site }) => ({
      ...site,
      rule: 'watch' as const,
      geometry: pointOf(spot),
      tags: vans,
      dwellSeconds: 240,
    })),
    {
      id: 'old-town',
      name: 'Old Town van ban',
      rule: 'keep-out',
      geometry: polygonOf(outlineOf(NORTH, [3, 0.4, 53, 3.4])),
      tags: vans,
    },
    {
      id: 'school',
      name: 'School zone',
      rule: 'watch',
      geometry: polygonOf(outlineOf(SOUTH, [11.5, 5.5, 15.4, 8.5])),
      tags: everyone,
      speedLimitKmh: 45,
    },
    {
      id: 'line-1',
      name: 'Line 1 route',
      rule: 'keep-in',
      geometry: lineOf(busRoute(0).map((junction) => townStreets().spots[junction])),
      radiusMeters: 50,
      tags: [tagOf('line-1')],
    },
    {
      id: 'cars',
      name: 'Parked cars',
      rule: 'watch',
      everywhere: true,
      tags: [tagOf('car')],
      movement: true,
    },
    {
      id: 'vans',
      name: 'Van fleet',
      rule: 'watch',
      everywhere: true,
      tags: vans,
      idleSeconds: 60,
      alarms: true,
    },
    {
      id: 'battery',
      name: 'Low battery',
      rule: 'keep-out',
      everywhere: true,
      tags: vans,
      where: { battery: { lt: 20 } },
    },
    {
      id: 'bunching',
      name: 'Bus spacing',
      rule: 'keep-out',
      around: { vehicles: buses },
      radiusMeters: 100,
      vehicles: buses,
    },
  ];
  const tether: Omit<Fence, 'marginMeters'> = {
    id: tetherId(TETHER.vehicleId),
    name: 'Home tether',
    rule: 'keep-in',
    geometry: pointOf(TETHER.home),
    radiusMeters: TETHER.radiusMeters,
    vehicles: [TETHER.vehicleId],
  };
  return [...fences.map((fence) => ({ ...fence, id: SIM_PREFIX + fence.id })), tether].map((fence) => ({
    ...fence,
    marginMeters: DEFAULT_MARGIN_METERS,
  }));
}
