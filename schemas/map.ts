import Type, { type Static } from 'typebox';
import { Fence } from './fence.ts';
import { KEY_ROLES } from './key.ts';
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

export const MapFences = Type.Object({
  stamp: Type.String({ description: 'Changes when the view or a fence in it does' }),
  items: Type.Optional(Type.Array(MapFence, { description: 'Left out if the request had the same stamp' })),
  isPartial,
});
export type MapFences = Static<typeof MapFences>;
