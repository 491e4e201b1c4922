import Type, { type Static } from 'typebox';
import { Id, Latitude, Longitude, Tags, Timestamp, UserData } from './scalars.ts';

export const Position = Type.Object({
  vehicleId: Id,
  latitude: Latitude,
  longitude: Longitude,
  timestamp: Timestamp,
  speed: Type.Optional(Type.Number({ description: 'km/h' })),
  heading: Type.Optional(Type.Number({ description: 'Degrees clockwise from north' })),
  accuracy: Type.Optional(Type.Number({ description: 'Metres' })),
  attributes: Type.Optional(UserData),
});
export type Position = Static<typeof Position>;

/** A message with no usable fix. It moves nothing, and its attributes count. */
export const SignOfLifeMessage = Type.Object({
  vehicleId: Id,
  signOfLife: Type.Enum(['heartbeat', 'fault'], {
    description: 'A heartbeat postpones `silent`. A fault, which `"valid": false` also states, does not',
  }),
  timestamp: Type.Optional(Timestamp),
  attributes: Type.Optional(UserData),
});
export type SignOfLifeMessage = Static<typeof SignOfLifeMessage>;

export const StoredPosition = Type.Object({
  ...Position.properties,
  owner: Type.Optional(Id),
  tags: Type.Optional(Tags),
  late: Type.Optional(Type.Boolean({ description: 'It arrived after a newer position of its vehicle' })),
  receivedAt: Type.Optional(Type.String({ description: 'When a late position arrived' })),
  stray: Type.Optional(
    Type.Boolean({ description: "It jumped off its vehicle's track, and the vehicle came straight back" }),
  ),
  deviceTime: Type.Optional(
    Type.String({
      description: 'The time that the tracker gave, if its clock was wrong and `timestamp` is mended',
    }),
  ),
});
export type StoredPosition = Static<typeof StoredPosition>;

export const Receipt = Type.Object({
  accepted: Type.Integer({ description: 'How many messages were taken as positions' }),
  signsOfLife: Type.Optional(
    Type.Integer({ description: 'How many were taken as signs of life. Left out when there are none' }),
  ),
  rejected: Type.Array(Type.Object({ index: Type.Integer(), reason: Type.String() })),
});
export type Receipt = Static<typeof Receipt>;
