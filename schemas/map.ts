import Type, { type Static } from 'typebox';
import { Fence } from './fence.ts';
import { KEY_ROLES } from './key.ts';
import { VehicleQuery } from './live-vehicle.ts';
import { PageQuery, VehicleIds } from './query.ts';
import { Id, Latitude, Longitude, Name } from './scalars.ts';

/** The most that one view is sent. */
export const MAP_LIMITS = { vehicles: 20_000, breaches: 10_000, fences: 2000, vertices: 200_000 } as const;

const isPartial = Type.Optional(Type.Boolean({ description: 'There are more in view than a view is sent' }));
export const Bounds = Type.Tuple([Type.Number(), Latitude, Type.Number(), Latitude], {
  description: 'West, south, east and north. East is above 180 where the box crosses 180°',
});
export type Bounds = Static<typeof Bounds>;

export const MapStart = Type.Object({
  role: Type.Enum(KEY_ROLES),
  owner: Type.Optional(Id),
  isDemo: Type.Boolean(),
  styleUrl: Type.Optional(Type.String()),
  publicUrl: Type.Optional(Type.String()),
  bounds: Type.Optional(Bounds),
});
export type MapStart = Static<typeof MapStart>;

export const ViewQuery = Type.Object({
  bbox: Type.String({ description: 'WEST,SOUTH,EAST,NORTH; west above east crosses 180°' }),
});

const Unknown = Type.Null();
export const MapVehicle = Type.Tuple(
  [
    Id,
    Longitude,
    Latitude,
    Type.Union([Type.Integer(), Unknown]),
    Type.Union([Type.Integer(), Unknown]),
    Type.Integer(),
  ],
  { description: 'Id, longitude, latitude, heading, speed in km/h, and the age of the position in seconds' },
);
export type MapVehicle = Static<typeof MapVehicle>;

export const MapVehicles = Type.Object({
  items: Type.Array(MapVehicle),
  names: Type.Array(Type.Tuple([Id, Name])),
  breaching: Type.Array(Id),
  isPartial,
});
export type MapVehicles = Static<typeof MapVehicles>;

export const MapFence = Type.Object({
  ...Type.Pick(Fence, ['id', 'owner', 'name', 'rule', 'geometry', 'radiusMeters', 'everywhere']).properties,
});
export type MapFence = Static<typeof MapFence>;

export const MapDot = Type.Tuple([Longitude, Latitude, Type.Number(), Fence.properties.rule], {
  description: "A fence's longitude, latitude, width in degrees, and rule",
});
export type MapDot = Static<typeof MapDot>;

export const MapFences = Type.Object({
  stamp: Type.String({ description: 'Changes when the view or a fence in it does' }),
  items: Type.Optional(Type.Array(MapFence, { description: 'Left out if the request had the same stamp' })),
  dots: Type.Optional(
    Type.Array(MapDot, {
      description: 'Stand for the fences that are not in `items`: one in each small square',
    }),
  ),
  isPartial,
});
export type MapFences = Static<typeof MapFences>;

export const FenceRow = Type.Object({
  ...Type.Omit(MapFence, ['geometry']).properties,
  geometryType: Type.Optional(
    Type.Enum(['Point', 'LineString', 'MultiLineString', 'Polygon', 'MultiPolygon']),
  ),
  bounds: Type.Optional(Bounds),
});
export type FenceRow = Static<typeof FenceRow>;

export const VehicleRowsQuery = Type.Object({
  ...Type.Pick(VehicleQuery, ['q', 'tag']).properties,
  state: Type.Optional(
    Type.Enum(['breaching', 'unreported', 'retired'], { description: 'Without it, all but the retired' }),
  ),
  ...PageQuery.properties,
});
export type VehicleRowsQuery = Static<typeof VehicleRowsQuery>;

export const VehicleRow = Type.Object({
  vehicleId: Id,
  name: Type.Optional(Name),
  owner: Type.Optional(Id),
  retired: Type.Optional(Type.Boolean()),
  speed: Type.Optional(Type.Number({ description: 'km/h' })),
  ageSeconds: Type.Optional(Type.Integer({ description: 'Of its last position, if it has one' })),
  isBreaching: Type.Boolean(),
});
export type VehicleRow = Static<typeof VehicleRow>;

export const NamesRequest = Type.Object({ vehicleIds: VehicleIds });
export const VehicleNames = Type.Pick(MapVehicles, ['names']);
export type VehicleNames = Static<typeof VehicleNames>;
