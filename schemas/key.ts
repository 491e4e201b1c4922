import Type, { type Static } from 'typebox';
import { LIMITS } from './limits.ts';
import { PageQuery } from './query.ts';
import { Id, Name, Timestamp } from './scalars.ts';

export const KEY_ROLES = ['admin', 'owner', 'viewer', 'device'] as const;

export const KeyRequest = Type.Object(
  {
    role: Type.Enum(KEY_ROLES),
    owner: Type.Optional(Id),
    vehicleId: Type.Optional(Id),
    name: Type.Optional(Type.String({ ...Name, description: 'Who has it. An acknowledgement records this' })),
    expiresAt: Type.Optional(
      Type.String({ ...Timestamp, description: 'ISO 8601. By default, when the key that makes it expires' }),
    ),
  },
  { additionalProperties: false },
);
export type KeyRequest = Static<typeof KeyRequest>;

export const Key = Type.Object({ id: Type.String(), ...KeyRequest.properties, createdAt: Timestamp });
export type Key = Static<typeof Key>;

export const ListedKey = Type.Object({
  ...Key.properties,
  expired: Type.Optional(Type.Boolean()),
  current: Type.Optional(Type.Boolean({ description: 'It is the key of this request' })),
});
export type ListedKey = Static<typeof ListedKey>;

export const KeyQuery = Type.Object({
  q: Type.Optional(
    Type.String({ maxLength: LIMITS.nameLength, description: 'A part of its name, id, owner or vehicle' }),
  ),
  role: Type.Optional(Type.Array(Type.Enum(KEY_ROLES))),
  vehicleId: Type.Optional(Id),
  ...PageQuery.properties,
});
export type KeyQuery = Static<typeof KeyQuery>;

export type StoredKey = Key & { hash: string };
