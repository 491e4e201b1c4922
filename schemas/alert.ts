import Type, { type Static } from 'typebox';
import { ALERT_TYPES, CLOSE_REASONS } from './rules.ts';
import { Coordinates, Id, Latitude, Longitude, Name, Tags, Timestamp, UserData } from './scalars.ts';

const subject = {
  vehicleId: Id,
  owner: Type.Optional(Type.String({ description: "The vehicle's owner at the time" })),
  tags: Type.Optional(Tags),
  fenceId: Id,
  fenceName: Name,
  fenceOwner: Type.Optional(Type.String({ description: "Absent for an admin's fence" })),
  aroundVehicleId: Type.Optional(Type.String({ description: 'The vehicle that the fence moves with' })),
  aroundOwner: Type.Optional(Type.String({ description: "That vehicle's owner at the time" })),
  late: Type.Optional(Type.Boolean({ description: 'Found afterwards, in late positions' })),
  initial: Type.Optional(Type.Boolean({ description: 'The vehicle was already there when first checked' })),
  reason: Type.Optional(Type.Enum(CLOSE_REASONS, { description: 'Why it closed, if not by moving' })),
};

export const Alert = Type.Object({
  id: Type.String(),
  type: Type.Enum(ALERT_TYPES),
  ...subject,
  vehicleName: Type.Optional(Name),
  visitId: Type.Optional(Type.String()),
  timestamp: Timestamp,
  // Only an `alarm` can lack them, if its tracker has never had a fix.
  latitude: Type.Optional(Latitude),
  longitude: Type.Optional(Longitude),
  speed: Type.Optional(Type.Number({ description: 'km/h' })),
  distanceMeters: Type.Optional(Type.Number()),
  thresholdMeters: Type.Optional(Type.Number()),
  limitKmh: Type.Optional(Type.Number({ description: "For `speeding`: the fence's limit at the time" })),
  limitSeconds: Type.Optional(Type.Number({ description: 'The same for `dwell`, `silent` and `idle`' })),
  center: Type.Optional(Coordinates),
  durationSeconds: Type.Optional(Type.Number({ description: 'Of the visit that it closes, without gaps' })),
  attributes: Type.Optional(UserData),
  properties: Type.Optional(UserData),
  createdAt: Timestamp,
  supersedes: Type.Optional(Type.String({ description: 'The id of the earlier alert that it replaces' })),
  superseded: Type.Optional(Type.Boolean({ description: 'Late positions have shown it to be wrong' })),
});
export type Alert = Static<typeof Alert>;

export const Visit = Type.Object({
  id: Type.String({ description: 'The visitId of its alerts' }),
  type: Type.Enum(['visit', 'breach']),
  ...subject,
  latitude: Latitude,
  longitude: Longitude,
  start: Timestamp,
  end: Type.Union([Timestamp, Type.Null()], { description: 'Null while it is open' }),
  durationSeconds: Type.Union([Type.Number(), Type.Null()], { description: 'Without its gaps' }),
  unknownSeconds: Type.Optional(Type.Number({ description: 'The length of its gaps' })),
  gaps: Type.Optional(
    Type.Array(Type.String(), {
      description: 'When a moving vehicle was not heard from, each as `START/END`',
    }),
  ),
});
export type Visit = Static<typeof Visit>;
