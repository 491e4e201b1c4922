import Type, { type Static } from 'typebox';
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
