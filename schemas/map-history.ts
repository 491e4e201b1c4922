import Type, { type Static } from 'typebox';
import { Fence } from './fence.ts';
import { AreaQuery, TimeQuery } from './query.ts';
import { Id, Name, Timestamp } from './scalars.ts';

/** The most that one answer reads or holds. */
export const MAP_HISTORY_LIMITS = { positions: 200_000, stops: 20_000, passes: 1000, fences: 100 } as const;

export const PassesQuery = Type.Object({ ...AreaQuery.properties, ...TimeQuery.properties });
export type PassesQuery = Static<typeof PassesQuery>;

/** A stretch of time for which a vehicle was in an area. */
export const Pass = Type.Object({
  vehicleId: Id,
  vehicleName: Type.Optional(Name),
  start: Timestamp,
  end: Type.Union([Timestamp, Type.Null()], { description: 'Null while it is still stopped there' }),
  hasStopped: Type.Boolean(),
});
export type Pass = Static<typeof Pass>;

export const Passes = Type.Object({
  items: Type.Array(Pass),
  since: Type.Optional({
    ...Timestamp,
    description:
      'Given if there was too much: the list is whole only from this time. Send it as `to` for the rest',
  }),
});
export type Passes = Static<typeof Passes>;

export const UnjudgedQuery = Type.Object({ vehicleId: Id, from: Timestamp, to: Timestamp });
export type UnjudgedQuery = Static<typeof UnjudgedQuery>;

export const UnjudgedFences = Type.Object({
  items: Type.Array(Type.Pick(Fence, ['id', 'owner', 'name'])),
  isPartial: Type.Optional(Type.Boolean({ description: 'There may be more' })),
});
export type UnjudgedFences = Static<typeof UnjudgedFences>;
