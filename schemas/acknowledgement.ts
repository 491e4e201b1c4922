import Type, { type Static } from 'typebox';
import { Alert } from './alert.ts';
import { Timestamp } from './scalars.ts';

const NOTE_LENGTH = 2000;

export const AcknowledgeRequest = Type.Object(
  { note: Type.Optional(Type.String({ maxLength: NOTE_LENGTH })) },
  { additionalProperties: false },
);

/** An alert as the history gives it. */
export const StoredAlert = Type.Object({
  ...Alert.properties,
  acknowledgedAt: Type.Optional(Timestamp),
  acknowledgedBy: Type.Optional(
    Type.String({ description: "The key's name, or else its id. `admin` for the server's own admin key" }),
  ),
  ...AcknowledgeRequest.properties,
});
export type StoredAlert = Static<typeof StoredAlert>;
