import Type, { type Static } from 'typebox';

const closed = { additionalProperties: false };
const Place = Type.Union([Type.String({ minLength: 1 }), Type.Integer({ minimum: 1 })], {
  description:
    'A field name, a dotted path, $key (the Kafka key), $topic.2 (a level of the MQTT topic, from 1) or a column number from 1',
});

export const Source = Type.Union([
  Place,
  Type.Object({ from: Place, equals: Type.Optional(Type.Unknown()) }, closed),
  Type.Object({ value: Type.Unknown() }, closed),
]);
export type Source = Static<typeof Source>;

/**
 * Says where in a user's own record each field of a position or an order is found. Fields that it leaves out go by
 * their usual names. `attributes` has one source that holds them all, or a source for each. `list` is no field,
 * but the path to the list of records in a JSON document.
 */
export type Mapping = Record<string, Source | Record<string, Source>>;
