import Type, { type Static } from 'typebox';
import { Id, Name, Tags } from './scalars.ts';

/** What people have said about a vehicle, as opposed to what it reports. */
export const Registration = Type.Object({
  vehicleId: Id,
  name: Type.Optional(Name),
  tags: Tags,
  owner: Type.Optional(Id),
  retired: Type.Optional(Type.Boolean()),
});
export type Registration = Static<typeof Registration>;

export const VehicleChange = Type.Object(
  {
    name: Type.Optional(Type.Union([Name, Type.Null()])),
    tags: Type.Optional(Tags),
    owner: Type.Optional(Type.Union([Id, Type.Null()])),
    retired: Type.Optional(
      Type.Boolean({ description: 'It leaves fences, live search and dispatch, and keeps its history' }),
    ),
  },
  { additionalProperties: false, description: 'A field that is left out stays as it is; null removes one' },
);
export type VehicleChange = Static<typeof VehicleChange>;

export type StoredRegistration = Registration & {
  /** The fields that the vehicle's owner last set, and not an admin. Those stay that owner's own. */
  setByOwner?: ('name' | 'tags')[];
  /** When it last changed owner, was retired or came back. This tells that it did, even once that has been undone. */
  tenureSinceMs?: number;
};
