import Type, { type Static } from 'typebox';
import { Position } from './position.ts';
import { Id, Name, Tags } from './scalars.ts';

/** A vehicle's last position and its registration. One that has not reported yet has no position fields. */
export const LiveVehicle = Type.Object({
  ...Type.Partial(Position).properties,
  vehicleId: Id,
  name: Type.Optional(Name),
  tags: Tags,
  owner: Type.Optional(Id),
  distanceMeters: Type.Optional(Type.Number({ description: 'From `near`' })),
});
export type LiveVehicle = Static<typeof LiveVehicle>;
