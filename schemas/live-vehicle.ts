import Type, { type Static } from 'typebox';
import { LIMITS } from './limits.ts';
import { Position } from './position.ts';
import { AreaQuery, PageQuery, VehicleIds, withNamed } from './query.ts';
import { Id, Latitude, Longitude, Name, Tags } from './scalars.ts';

/** A vehicle's last position and its registration. One that has not reported yet has no position fields. */
export const LiveVehicle = Type.Object({
  ...Type.Partial(Position).properties,
  vehicleId: Id,
  name: Type.Optional(Name),
  tags: Tags,
  owner: Type.Optional(Id),
  retired: Type.Optional(Type.Boolean()),
  distanceMeters: Type.Optional(Type.Number({ description: 'From `near`' })),
});
export type LiveVehicle = Static<typeof LiveVehicle>;

export const VehicleQuery = Type.Object(
  {
    q: Type.Optional(Type.String({ maxLength: LIMITS.nameLength, description: 'A part of its name or id' })),
    vehicleId: Type.Optional(VehicleIds),
    retired: Type.Optional(
      Type.Boolean({ description: 'With true, only retired vehicles. Otherwise none of them' }),
    ),
    ...AreaQuery.properties,
    tag: Type.Optional(
      Type.Array(Id, { maxItems: LIMITS.tagsPerItem, description: 'It must have all of them' }),
    ),
    maxAgeSeconds: Type.Optional(Type.Number({ minimum: 0, description: 'Of its last position' })),
    ...PageQuery.properties,
  },
  withNamed('attr'),
);
export type VehicleQuery = Static<typeof VehicleQuery>;

export const DEFAULT_NEAREST = 10;

const { near: _near, cursor: _cursor, ...sharedByPoints } = VehicleQuery.properties;
export const NearEachQuery = Type.Object(
  {
    ...sharedByPoints,
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.pageSize, default: DEFAULT_NEAREST })),
  },
  withNamed('attr'),
);
export type NearEachQuery = Static<typeof NearEachQuery>;

export const SearchPoints = Type.Array(Type.Object({ latitude: Latitude, longitude: Longitude }), {
  minItems: 1,
  maxItems: LIMITS.pointsPerSearch,
});

export const NearVehicle = Type.Object({
  vehicleId: Id,
  latitude: Latitude,
  longitude: Longitude,
  distanceMeters: Type.Number(),
});
export type NearVehicle = Static<typeof NearVehicle>;
