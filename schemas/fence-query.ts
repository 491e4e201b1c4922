import Type, { type Static } from 'typebox';
import { Fence } from './fence.ts';
import { LIMITS } from './limits.ts';
import { AreaQuery, TimeQuery, VehicleIds, withNamed } from './query.ts';
import { Id } from './scalars.ts';

export const FenceFilter = Type.Object(
  {
    q: Type.Optional(Type.String({ maxLength: LIMITS.nameLength, description: 'A part of its name or id' })),
    rule: Type.Optional(Fence.properties.rule),
    contains: Type.Optional(Type.String({ description: 'LATITUDE,LONGITUDE' })),
    tag: Type.Optional(
      Type.Array(Id, { maxItems: LIMITS.tagsPerItem, description: 'Its `tags` list all of them' }),
    ),
    vehicleId: Type.Optional(Type.Array(Id, { ...VehicleIds, description: 'It applies to one of them' })),
    ...AreaQuery.properties,
    ...TimeQuery.properties,
  },
  withNamed('prop'),
);
export type FenceFilter = Static<typeof FenceFilter>;

export const FenceDeletion = Type.Object(
  {
    ids: Type.Optional(Type.Array(Id, { maxItems: LIMITS.itemsPerRequest })),
    count: Type.Optional(
      Type.Integer({ minimum: 0, description: 'How many must match. It is needed unless `ids` are given' }),
    ),
  },
  { additionalProperties: false },
);
export type FenceDeletion = Static<typeof FenceDeletion>;

export const DeletedFences = Type.Object({
  deleted: Type.Integer(),
  missing: Type.Array(Id, { description: 'Those of `ids` that matched no fence' }),
});
export type DeletedFences = Static<typeof DeletedFences>;
