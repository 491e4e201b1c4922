import Type, { type Static } from 'typebox';
import type { MapStart } from './map.ts';
import { PageQuery } from './query.ts';
import { Id, Latitude, Longitude, Name, Timestamp } from './scalars.ts';

export const LINK_LIMITS = { defaultHours: 24, maxDays: 30, perOwner: 10_000 } as const;

const subject = {
  vehicleId: Type.Optional(Type.String({ ...Id, description: 'The vehicle that it follows' })),
  orderId: Type.Optional(Type.String({ ...Id, description: 'The order whose courier it follows' })),
};
const name = Type.Optional(Type.String({ ...Name, description: 'Who has it. They are not shown this' }));

export const LinkRequest = Type.Object(
  {
    ...subject,
    name,
    expiresAt: Type.Optional(
      Type.String({
        ...Timestamp,
        description: `ISO 8601. By default in ${LINK_LIMITS.defaultHours} hours, and within ${LINK_LIMITS.maxDays} days`,
      }),
    ),
  },
  { additionalProperties: false },
);
export type LinkRequest = Static<typeof LinkRequest>;

export const Link = Type.Object({
  id: Type.String(),
  ...subject,
  name,
  owner: Type.Optional(Type.String({ ...Id, description: 'That of its vehicle or order' })),
  createdAt: Timestamp,
  expiresAt: Timestamp,
});
export type Link = Static<typeof Link>;

export const NewLink = Type.Object({
  ...Link.properties,
  token: Type.String({ description: 'Shown this once' }),
  url: Type.Optional(Type.String({ description: "The customer's page, if the server has a public URL" })),
  path: Type.String({ description: "The customer's page, to put after the server's public address" }),
});
export type NewLink = Static<typeof NewLink>;

export const LinkQuery = Type.Object({ ...subject, ...PageQuery.properties });
export type LinkQuery = Static<typeof LinkQuery>;

/** All that the holder of a link learns. */
export const LinkView = Type.Object({
  position: Type.Union(
    [Type.Object({ latitude: Latitude, longitude: Longitude, timestamp: Timestamp }), Type.Null()],
    { description: 'Null until the vehicle reports, and while the order is not `assigned`' },
  ),
  expiresAt: Timestamp,
});
export type LinkView = Static<typeof LinkView>;

/** Which base map to draw. */
export type MapLook = Pick<MapStart, 'isDemo' | 'styleUrl'>;

export type StoredLink = Link & {
  /** Its vehicle's, when the link was made. */
  tenureSinceMs?: number;
  /** An order's id can be used again once the order has been dropped. */
  orderCreatedAt?: string;
};
