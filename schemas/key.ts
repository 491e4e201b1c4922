import Type, { type Static } from 'typebox';
import { Id, Name, Timestamp } from './scalars.ts';

export const KEY_ROLES = ['admin', 'owner', 'viewer', 'device'] as const;

export const KeyRequest = Type.Object(
  {
    role: Type.Enum(KEY_ROLES),
    owner: Type.Optional(Id),
    vehicleId: Type.Optional(Id),
    name: Type.Optional(Name),
  },
  { additionalProperties: false },
);
export type KeyRequest = Static<typeof KeyRequest>;

export const Key = Type.Object({ id: Type.String(), ...KeyRequest.properties, createdAt: Timestamp });
export type Key = Static<typeof Key>;

export type StoredKey = Key & { hash: string };
