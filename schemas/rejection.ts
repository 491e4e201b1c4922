import Type, { type Static } from 'typebox';
import { HistoryQuery } from './history-query.ts';
import { LIMITS } from './limits.ts';
import { PageQuery } from './query.ts';
import { Id, Timestamp } from './scalars.ts';

export const Rejection = Type.Object({
  id: Type.String(),
  reason: Type.String(),
  origin: Type.String({ examples: ['http', 'kafka:fenceline.telemetry/3@1207'] }),
  input: Type.String({ description: 'The refused input as text, cut short if it is long' }),
  vehicleId: Type.Optional(Id),
  owner: Type.Optional(Id),
  receivedAt: Timestamp,
});
export type Rejection = Static<typeof Rejection>;

export const RejectionsQuery = Type.Object({
  ...HistoryQuery.properties,
  group: Type.Optional(Type.String({ description: 'An `id` from `/v1/rejected/groups`' })),
});

/** How many inputs one request groups. */
export const GROUPED_REJECTIONS = 5000;

export const RejectionGroupsQuery = Type.Object({
  q: Type.Optional(
    Type.String({
      maxLength: LIMITS.nameLength,
      description: "A part of the reason, or of the vehicle's name or id",
    }),
  ),
  ...Type.Omit(HistoryQuery, ['order', 'explain']).properties,
  before: Type.Optional(
    Type.String({ ...PageQuery.properties.cursor, description: '`earlier` from an answer' }),
  ),
});
export type RejectionGroupsQuery = Static<typeof RejectionGroupsQuery>;

export const RejectionGroup = Type.Object({
  id: Type.String(),
  count: Type.Integer(),
  firstReceivedAt: Timestamp,
  latest: Rejection,
});
export type RejectionGroup = Static<typeof RejectionGroup>;
