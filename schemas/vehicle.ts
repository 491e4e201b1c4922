import Type, { type Static } from 'typebox';
import { Id, Name, Tags } from './scalars.ts';

/** What people have said about a vehicle, as opposed to what it reports. */
export const Registration = Type.Object({
  vehicleId: Id,
  name: Type.Optional(Name),
  tags: Tags,
  owner: Type.Optional(Id),
});
export type Registration = Static<typeof Registration>;
