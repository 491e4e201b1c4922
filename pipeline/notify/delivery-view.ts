import type { Delivery, DeliveryRecord } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { Settings } from '../../schemas/settings.ts';
import { alertMessage } from './message.ts';
import { channelOf } from './routing.ts';

/** Chat services put a webhook's token in its path. */
const TOKEN_IN_PATH = /[^/]{16,}/g;

/** A delivery as users see it. */
export function showDelivery(record: DeliveryRecord, { timeZone, publicUrl }: Settings): Delivery {
  const { id, alert, destination, status, reason, attemptCount, attempts } = record;
  return {
    id,
    alertId: alert.id,
    type: alert.type,
    vehicleId: alert.vehicleId,
    fenceId: alert.fenceId,
    owner: alert.fenceOwner,
    channel: channelOf(destination),
    to: showAddress(destination),
    status,
    reason,
    message: alertMessage(record, destination.timeZone ?? timeZone, publicUrl).text,
    attemptCount,
    attempts,
    nextAttemptAt: status === 'pending' ? new Date(record.round.dueAtMs).toISOString() : undefined,
    createdAt: new Date(record.createdAtMs).toISOString(),
  };
}

/** A URL loses its user, password and query, and any part of its path that is long enough to be a token. */
export function showAddress({ sms, email, webhook, mqtt }: Destination): string {
  if (webhook === undefined) return sms ?? email ?? mqtt ?? '';
  const { origin, pathname } = new URL(webhook);
  return origin + pathname.replace(TOKEN_IN_PATH, '***');
}
