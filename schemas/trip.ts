import Type, { type Static } from 'typebox';
import { Visit } from './alert.ts';
import { VisitsQuery } from './history-query.ts';
import { TimeOnSite, TimeOnSiteQuery } from './report.ts';
import { Id, Latitude, Longitude } from './scalars.ts';

/** A vehicle has stopped once it has stayed this long within this distance of one place. */
export interface StopRule {
  seconds: number;
  meters: number;
}

export const DEFAULT_STOP_RULE: StopRule = { seconds: 300, meters: 100 };

const Place = Type.Object({
  latitude: Latitude,
  longitude: Longitude,
  fences: Type.Array(Id, { description: "The ids of the vehicle's fences that contain the place" }),
});

const { vehicleId, owner, tags, start, end } = Visit.properties;
const durationSeconds = Type.Union([Type.Number(), Type.Null()], { description: 'Null while it is open' });
const span = { id: Type.String(), vehicleId, start, end, durationSeconds };

export const Trip = Type.Object({
  ...span,
  distanceMeters: Type.Optional(Type.Number({ description: 'So far, if it is under way' })),
  maxSpeed: Type.Optional(Type.Number({ description: 'In km/h' })),
  from: Place,
  to: Type.Union([Place, Type.Null()], { description: 'Null while it is under way' }),
  owner,
  tags,
});
export type Trip = Static<typeof Trip>;

export const Stop = Type.Object({
  ...span,
  ...Place.properties,
  idleSeconds: Type.Optional(Type.Number({ description: 'Its time with `ignition: true`' })),
  owner,
  tags,
});
export type Stop = Static<typeof Stop>;

export const TripsQuery = Type.Omit(VisitsQuery, ['type']);
export type TripsQuery = Static<typeof TripsQuery>;

export const DRIVING_GROUPINGS = ['vehicle', 'day'] as const;

export const DrivingQuery = Type.Object({
  groupBy: Type.Optional(
    Type.Array(Type.Enum(DRIVING_GROUPINGS), { description: 'One or both, with a comma; by default both' }),
  ),
  ...Type.Pick(TimeOnSiteQuery, ['from', 'to', 'timeZone', 'vehicleId', 'tag', 'format', 'limit', 'cursor'])
    .properties,
});
export type DrivingQuery = Static<typeof DrivingQuery>;

export const Driving = Type.Object({
  ...Type.Pick(TimeOnSite, ['vehicleId', 'vehicleName', 'day']).properties,
  distanceMeters: Type.Number(),
  trips: Type.Integer({ description: 'A trip counts on its first day in the range' }),
  drivingSeconds: Type.Number(),
  stoppedSeconds: Type.Number(),
  idleSeconds: Type.Number({ description: 'The part of `stoppedSeconds` with `ignition: true`' }),
});
export type Driving = Static<typeof Driving>;
