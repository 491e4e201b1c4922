import Type, { type Static } from 'typebox';

const closed = { additionalProperties: false };
const Place = Type.Union([Type.String({ minLength: 1 }), Type.Integer({ minimum: 1 })], {
  description: 'A field name, a dotted path, $key (the Kafka key) or a column number from 1',
});

export const Source = Type.Union([
  Place,
  Type.Object({ from: Place, equals: Type.Optional(Type.Unknown()) }, closed),
  Type.Object({ value: Type.Unknown() }, closed),
]);
export type Source = Static<typeof Source>;

const Field = Type.Optional(Source);

/** Says where in a user's own record each of our fields is found. The rest go by their usual names. */
export const Mapping = Type.Object(
  {
    vehicleId: Field,
    latitude: Field,
    longitude: Field,
    timestamp: Field,
    speed: Field,
    speedMps: Field,
    speedMph: Field,
    speedKnots: Field,
    heading: Field,
    accuracy: Field,
    attributes: Type.Optional(Type.Union([Place, Type.Record(Type.String(), Source)])),
    orderId: Field,
    action: Field,
    owner: Field,
    tags: Field,
    maxDistanceMeters: Field,
    offerSeconds: Field,
    expiresAt: Field,
  },
  closed,
);
export type Mapping = Static<typeof Mapping>;
