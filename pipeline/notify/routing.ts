import type { Alert } from '../../schemas/alert.ts';
import { CHANNELS, type Channel } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { AlertType } from '../../schemas/rules.ts';
import type { AlertRow } from '../stream/blocks/alert-block.ts';

export const MAX_ALERT_AGE_MS = 24 * 3_600_000;

/** These have caps and a queue of their own, which routine messages cannot use up. */
const URGENT_TYPES: readonly AlertType[] = ['breach', 'silent', 'alarm'];

export function isUrgent(type: AlertType): boolean {
  return URGENT_TYPES.includes(type);
}

/** Whether an alert tells of something that a vehicle did lately, rather than of an edit or of old data. */
export function isNews(alert: AlertRow): boolean {
  if (alert.skipsRecipients) return false;
  // `initial` means that the vehicle was already there when first checked. It did not enter, but it can breach or leave.
  if (alert.initial && alert.type === 'enter') return false;
  // A battery that is charged again ends its breach. But a vehicle that stops matching a `watch` fence has not left it.
  const isOwnDoing = alert.reason === undefined || (alert.reason === 'unmatched' && alert.type === 'clear');
  return isOwnDoing && alert.createdAtMs - alert.timeMs <= MAX_ALERT_AGE_MS;
}

/** Those that want this type of alert. Of several with one address, the first counts. */
export function destinationsFor(type: AlertType, destinations: readonly Destination[]): Destination[] {
  return destinations
    .filter(({ types, sms }) => types?.includes(type) ?? !(type === 'clear' && sms !== undefined))
    .filter(
      (destination, index, all) => all.findIndex((other) => isSameAddress(other, destination)) === index,
    );
}

/** A person has been told of the alert that this one replaces or withdraws, and would take it for a second event. */
export function isRepeatFor(alert: Alert, destination: Destination): boolean {
  return (alert.supersedes !== undefined || alert.superseded === true) && !isProgram(destination);
}

/** A program is told of every correction, and has no cap. */
export function isProgram({ webhook, mqtt }: Destination): boolean {
  return webhook !== undefined || mqtt !== undefined;
}

export function channelOf(destination: Destination): Channel {
  return CHANNELS.find((channel) => destination[channel] !== undefined) ?? 'webhook';
}

export function addressOf(destination: Destination): string {
  if (destination.mqtt !== undefined) return `mqtt:${destination.mqtt}`;
  return destination.sms ?? destination.webhook ?? destination.email?.toLowerCase() ?? '';
}

export function isSameAddress(one: Destination, other: Destination): boolean {
  return addressOf(one) === addressOf(other);
}
