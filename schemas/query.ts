import Type, { type Static, type TSchema } from 'typebox';
import { LIMITS } from './limits.ts';
import { Id } from './scalars.ts';

export const DEFAULT_PAGE_SIZE = 100;

export const PageQuery = Type.Object({
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.pageSize, default: DEFAULT_PAGE_SIZE })),
  cursor: Type.Optional(Type.String({ maxLength: 4096, description: '`next` from the page before' })),
});
export type PageQuery = Static<typeof PageQuery>;

export const AreaQuery = Type.Object({
  near: Type.Optional(Type.String({ description: 'LATITUDE,LONGITUDE' })),
  radiusMeters: Type.Optional(Type.Number({ exclusiveMinimum: 0, maximum: 21_000_000 })),
  bbox: Type.Optional(Type.String({ description: 'WEST,SOUTH,EAST,NORTH; west above east crosses 180°' })),
  geohash: Type.Optional(Type.String({ minLength: 1, maxLength: 12 })),
  inFence: Type.Optional(Id),
});
export type AreaQuery = Static<typeof AreaQuery>;

export const TimeQuery = Type.Object({
  from: Type.Optional(Type.String({ description: 'ISO 8601; included' })),
  to: Type.Optional(Type.String({ description: 'ISO 8601; not included' })),
});
export type TimeQuery = Static<typeof TimeQuery>;

export const MAX_VEHICLES_PER_QUERY = 200;

export const VehicleIds = Type.Array(Id, {
  maxItems: MAX_VEHICLES_PER_QUERY,
  description: 'Repeat it for several vehicles',
});

/** Which vehicles a list or a report is about. */
export const SubjectQuery = Type.Object({
  vehicleId: Type.Optional(VehicleIds),
  tag: Type.Optional(
    Type.Array(Id, { maxItems: LIMITS.tagsPerItem, description: 'The vehicle had all of them at the time' }),
  ),
});
export type SubjectQuery = Static<typeof SubjectQuery>;

export const OwnerQuery = Type.Object({
  owner: Type.Optional(Type.String({ ...Id, description: "For an admin: act as this owner's key would" })),
});

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function PageOf(item: TSchema): TSchema {
  return Type.Object({ items: Type.Array(item), next: Type.Union([Type.String(), Type.Null()]) });
}

/** The options of a query schema that also takes any parameter named `PREFIX.NAME`. */
export function withNamed(prefix: 'attr' | 'prop'): { patternProperties: Record<string, TSchema> } {
  return { patternProperties: { [`^${prefix}\\.`]: Type.String() } };
}
