import Type, { type Static } from 'typebox';
import { LIMITS } from './limits.ts';
import { ALERT_TYPES, RULE_SETTINGS } from './rules.ts';
import { Id, Latitude, Longitude, Name, Tags, Timestamp, UserData } from './scalars.ts';

export const DEFAULT_MARGIN_METERS = 20;
export const DEFAULT_MAX_AGE_SECONDS = 60;
const FENCE_RULES = ['watch', 'keep-in', 'keep-out'] as const;
export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;
export const BOUNDS = ['lt', 'lte', 'gt', 'gte'] as const;

export type FenceRule = (typeof FENCE_RULES)[number];

export type FenceGeometry =
  | { type: 'Point'; coordinates: number[] }
  | { type: 'LineString'; coordinates: number[][] }
  | { type: 'MultiLineString'; coordinates: number[][][] }
  | { type: 'Polygon'; coordinates: number[][][] }
  | { type: 'MultiPolygon'; coordinates: number[][][][] };

const closed = { additionalProperties: false };
const Radius = Type.Number({ exclusiveMinimum: 0, maximum: LIMITS.radiusMeters });
const TimeOfDay = Type.String({ pattern: '^(([01]\\d|2[0-3]):[0-5]\\d|24:00)$' });

export const Schedule = Type.Object(
  {
    timeZone: Type.String({ examples: ['America/Chicago'] }),
    windows: Type.Array(
      Type.Object(
        {
          days: Type.Optional(Type.Array(Type.Enum(WEEKDAYS), { minItems: 1, description: 'Default: all' })),
          from: TimeOfDay,
          to: TimeOfDay,
        },
        { ...closed, description: 'A window whose `to` is not after its `from` ends on the next day' },
      ),
      { minItems: 1, maxItems: 100 },
    ),
  },
  closed,
);
export type Schedule = Static<typeof Schedule>;

export const Destination = Type.Object(
  {
    sms: Type.Optional(Type.String({ examples: ['+15125550100'] })),
    webhook: Type.Optional(Type.String({ maxLength: 2000 })),
    email: Type.Optional(Type.String({ maxLength: 254 })),
    mqtt: Type.Optional(
      Type.String({ maxLength: 200, description: "A topic, below that of the fence's owner" }),
    ),
    types: Type.Optional(Type.Array(Type.Enum(ALERT_TYPES))),
    cooldownSeconds: Type.Optional(Type.Number({ minimum: 0 })),
    timeZone: Type.Optional(Type.String()),
    secret: Type.Optional(Type.String({ maxLength: 256, description: 'Signs webhooks; never read back' })),
  },
  { ...closed, description: 'Names exactly one of sms, webhook, email and mqtt' },
);
export type Destination = Static<typeof Destination>;

const VehicleIds = Type.Array(Id, { maxItems: LIMITS.vehiclesPerFence });

export type Scalar = string | number | boolean;
export type Comparison = { [Bound in (typeof BOUNDS)[number]]?: number } & { in?: Scalar[] };
export type Where = Record<string, Scalar | Comparison>;

const Where = Type.Unsafe<Where>({
  type: 'object',
  additionalProperties: true,
  description:
    "Applies only while the vehicle's attributes match. Each takes a value, or lt, lte, gt, gte and in",
  examples: [{ route: '7', battery: { lt: 20 } }],
});

const Around = Type.Object(
  { vehicles: Type.Optional(VehicleIds), tags: Type.Optional(Tags) },
  {
    ...closed,
    description: 'In place of a geometry: a circle of radiusMeters that moves with each of these',
  },
);

export const Fence = Type.Object(
  {
    id: Id,
    owner: Type.Optional(Id),
    name: Name,
    rule: Type.Enum(FENCE_RULES),
    geometry: Type.Optional(
      Type.Unsafe<FenceGeometry>({
        type: 'object',
        additionalProperties: true,
        description:
          'GeoJSON Polygon or MultiPolygon; or Point, LineString or MultiLineString, with radiusMeters',
      }),
    ),
    everywhere: Type.Optional(Type.Boolean({ description: 'In place of a geometry' })),
    around: Type.Optional(Around),
    radiusMeters: Type.Optional(Radius),
    maxAgeSeconds: Type.Optional(
      Type.Number({
        exclusiveMinimum: 0,
        description: `With around: how much older the other vehicle's position may be. Default: ${DEFAULT_MAX_AGE_SECONDS}, and any age for keep-in`,
      }),
    ),
    vehicles: Type.Optional(VehicleIds),
    tags: Type.Optional(Tags),
    where: Type.Optional(Where),
    marginMeters: Type.Number({ minimum: 0, maximum: 100_000 }),
    confirmSeconds: Type.Optional(Type.Number({ minimum: 0 })),
    ...Type.Partial(Type.Object(RULE_SETTINGS)).properties,
    startsAt: Type.Optional(Timestamp),
    endsAt: Type.Optional(Timestamp),
    schedule: Type.Optional(Schedule),
    notify: Type.Optional(Type.Array(Destination, { maxItems: LIMITS.destinationsPerFence })),
    properties: Type.Optional(UserData),
  },
  closed,
);
export type Fence = Static<typeof Fence>;

export const Tether = Type.Object({
  vehicleId: Id,
  latitude: Type.Optional(Latitude),
  longitude: Type.Optional(Longitude),
  distance: Radius,
  phoneNumber: Type.Optional(Type.String()),
});

export function tetherId(vehicleId: string): string {
  return `tether:${vehicleId}`;
}
