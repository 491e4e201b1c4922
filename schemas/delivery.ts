import Type, { type Static } from 'typebox';
import type { Alert } from './alert.ts';
import { Destination } from './fence.ts';
import { SubjectQuery } from './query.ts';
import { ALERT_TYPES } from './rules.ts';
import { Id, Timestamp } from './scalars.ts';

export const CHANNELS = ['sms', 'webhook', 'email', 'mqtt'] as const;
const DELIVERY_STATUSES = ['pending', 'delivered', 'failed', 'held', 'unconfigured', 'cancelled'] as const;

export type Channel = (typeof CHANNELS)[number];
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

const outcome = {
  channel: Type.Enum(CHANNELS),
  to: Type.String({
    description: "The number, address, topic or URL. A URL's credentials and tokens are left out",
  }),
  status: Type.Enum(DELIVERY_STATUSES),
  reason: Type.Optional(Type.String({ description: 'Why it has not been delivered' })),
  message: Type.String(),
};

export const Attempt = Type.Object({
  at: Timestamp,
  outcome: Type.Enum(['delivered', 'failed', 'refused', 'unconfigured'], {
    description: '`failed` may pass, and is retried; `refused` is final',
  }),
  statusCode: Type.Optional(Type.Integer({ description: 'HTTP, SMTP or MQTT' })),
  reason: Type.Optional(Type.String()),
  to: Type.Optional(Type.String({ description: 'Where it went, if the recipient has been replaced since' })),
  providerId: Type.Optional(Type.String({ description: "Twilio's id for a text" })),
});
export type Attempt = Static<typeof Attempt>;

export const Delivery = Type.Object({
  id: Type.String({ description: 'Also its webhook-id' }),
  alertId: Type.String(),
  type: Type.Enum(ALERT_TYPES),
  vehicleId: Id,
  fenceId: Id,
  owner: Type.Optional(Type.String({ description: "The fence's owner" })),
  ...outcome,
  attemptCount: Type.Integer(),
  attempts: Type.Array(Attempt, { description: 'The latest ten, oldest first' }),
  nextAttemptAt: Type.Optional(Timestamp),
  createdAt: Timestamp,
});
export type Delivery = Static<typeof Delivery>;

export const DeliveryQuery = Type.Object({
  status: Type.Optional(Type.Array(Type.Enum(DELIVERY_STATUSES), { description: 'Any of these' })),
  fenceId: Type.Optional(Id),
  ...SubjectQuery.properties,
  order: Type.Optional(Type.Enum(['asc', 'desc'], { description: 'Default: oldest first' })),
});
export type DeliveryQuery = Static<typeof DeliveryQuery>;

export const TrialRequest = Type.Object(
  {
    ...Destination.properties,
    fenceId: Type.Optional(Id),
  },
  {
    additionalProperties: false,
    description:
      'One `notify` entry. With `fenceId`, a webhook saved on that fence gets its secret and password',
  },
);
export type TrialRequest = Static<typeof TrialRequest>;

export const TrialResult = Type.Object(outcome);
export type TrialResult = Static<typeof TrialResult>;

/** What a message says beside its alert. */
export interface MessageNotes {
  /** Alerts that a cap or cooldown kept from this recipient since the message before. */
  heldBack?: { count: number; since: string };
  /** Set on the last message that a cap lets through. */
  cappedUntilMs?: number;
}

/** One alert for one destination, as it is stored. It holds secrets: users get a `Delivery`. */
export interface DeliveryRecord extends MessageNotes {
  id: string;
  alert: Alert;
  /** As it was when the delivery was made, so that a later owner's name for the vehicle never shows. */
  vehicleName?: string;
  /** It follows the fence: see `presentRecipient`. The id stays the same. */
  destination: Destination;
  status: DeliveryStatus;
  reason?: string;
  attemptCount: number;
  attempts: Attempt[];
  createdAtMs: number;
  /** Where the alert lay in the events topic. */
  origin: LogPlace;
  /** One run of attempts. A retry by hand, or a new recipient, starts another. */
  round: { number: number; startedAtMs: number; failures: number; dueAtMs: number };
}

export interface LogPlace {
  offset: number;
  timeMs: number;
}
