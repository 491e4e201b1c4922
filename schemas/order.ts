import Type, { type Static } from 'typebox';
import { LIMITS } from './limits.ts';
import { PageQuery, VehicleIds } from './query.ts';
import { Id, Latitude, Longitude, Tags, Timestamp } from './scalars.ts';

export const ORDER_STATUSES = [
  'searching',
  'offered',
  'assigned',
  'completed',
  'cancelled',
  'expired',
] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

export const ORDER_ACTIONS = ['accept', 'decline', 'complete', 'cancel'] as const;
export type OrderAction = (typeof ORDER_ACTIONS)[number];

export const ORDER_DEFAULTS = { maxDistanceMeters: 5000, lifetimeMs: 10 * 60_000, offerSeconds: 0 } as const;
export const ORDER_LIMITS = { offerSeconds: 86_400, waitingPerOwner: 100_000 } as const;

const MaxDistance = Type.Number({ exclusiveMinimum: 0, maximum: LIMITS.radiusMeters });
const OfferSeconds = Type.Number({
  minimum: 0,
  maximum: ORDER_LIMITS.offerSeconds,
  description: 'How long a courier has to accept; 0 assigns at once',
});

export const OrderRequest = Type.Object({
  orderId: Id,
  latitude: Latitude,
  longitude: Longitude,
  maxDistanceMeters: Type.Optional(MaxDistance),
  tags: Type.Optional(Tags),
  expiresAt: Type.Optional(Timestamp),
  offerSeconds: Type.Optional(OfferSeconds),
  owner: Type.Optional(Id),
});
export type OrderRequest = Static<typeof OrderRequest>;

/** What the assignments topic and the stream carry. */
export const OrderChange = Type.Object({
  orderId: Id,
  status: Type.Enum(ORDER_STATUSES),
  vehicleId: Type.Optional(Id),
  distanceMeters: Type.Optional(Type.Number({ description: 'From the courier, when it was chosen' })),
  timestamp: Timestamp,
  owner: Type.Optional(Id),
  latitude: Latitude,
  longitude: Longitude,
  createdAt: Timestamp,
  offerExpiresAt: Type.Optional(Timestamp),
  version: Type.Integer({ description: "Counts the order's changes from 1, so a repeat can be told" }),
});
export type OrderChange = Static<typeof OrderChange>;

export const Order = Type.Object({
  ...OrderChange.properties,
  maxDistanceMeters: MaxDistance,
  tags: Tags,
  expiresAt: Timestamp,
  offerSeconds: OfferSeconds,
  declinedBy: Type.Optional(Type.Array(Id)),
  unansweredBy: Type.Optional(Type.Array(Id, { description: 'Couriers whose offer timed out' })),
});
export type Order = Static<typeof Order>;

export const OrderQuery = Type.Object({
  status: Type.Optional(Type.Array(Type.Enum(ORDER_STATUSES), { description: 'Any of these' })),
  q: Type.Optional(Type.String({ maxLength: LIMITS.nameLength, description: 'A part of its id' })),
  vehicleId: Type.Optional(Type.Array(Id, { ...VehicleIds, description: 'Its courier is one of them' })),
  tag: Type.Optional(
    Type.Array(Id, { maxItems: LIMITS.tagsPerItem, description: 'Its `tags` list all of them' }),
  ),
  order: Type.Optional(
    Type.Enum(['asc', 'desc'], {
      description: 'By the time of the last change. Without it, by owner and id',
    }),
  ),
  ...PageQuery.properties,
});
export type OrderQuery = Static<typeof OrderQuery>;

export const OrderFilter = Type.Object({ orderId: Type.Optional(Id), vehicleId: Type.Optional(Id) });
export type OrderFilter = Static<typeof OrderFilter>;

export interface OrderAnswer {
  orderId: string;
  action: OrderAction;
  vehicleId?: string;
  owner?: string;
}

/** A record of the commands topic, as JSON. */
export type OrderCommand =
  | {
      type: 'orders';
      /** New orders, at version 1. */
      orders: Order[];
      /** Set when a request takes several records. Matching waits for the one with `isLast`. */
      part?: { requestId: string; isLast: boolean };
    }
  /** `origin` is set when nobody waits for the outcome: a stale answer then goes to the rejected topic. */
  | { type: 'answer'; answer: OrderAnswer; origin?: string }
  | { type: 'tick' };
