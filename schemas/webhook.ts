import Type, { type Static } from 'typebox';
import { Alert } from './alert.ts';
import { Timestamp } from './scalars.ts';

const message = Type.String({ description: 'The same in words' });

export const AlertWebhook = Type.Object({
  ...Alert.properties,
  message,
  heldBack: Type.Optional(
    Type.Object(
      { count: Type.Integer(), since: Timestamp },
      { description: 'Alerts that a cooldown kept back since the last message' },
    ),
  ),
});

export const WebhookBody = Type.Union([
  AlertWebhook,
  Type.Object(
    { ...AlertWebhook.properties, type: Type.Literal('withdrawn'), withdrawnType: Alert.properties.type },
    { description: 'Late positions have shown an alert that was sent to be wrong' },
  ),
  Type.Object({ id: Type.String(), type: Type.Literal('test'), timestamp: Timestamp, message }),
]);
export type WebhookBody = Static<typeof WebhookBody>;
