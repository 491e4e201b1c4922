import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { Order, OrderAnswer, OrderChange, OrderStatus } from '../../schemas/order.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { ageMs, type SearchedVehicle } from '../vehicles/last-position.ts';

// How one order moves from status to status. Times are ISO 8601 in UTC, which sorts as text.

export function orderKey({ owner = NO_OWNER, orderId }: { owner?: string; orderId: string }): string {
  return owner + KEY_SEPARATOR + orderId;
}

export function holdsCourier({ status }: Order): boolean {
  return status === 'offered' || status === 'assigned';
}

export function isFinished(order: Order): boolean {
  return order.status !== 'searching' && !holdsCourier(order);
}

/** A CSV file or a tracker's query string has no booleans, so the text counts too. */
export function isOnDuty(vehicle: SearchedVehicle, nowMs: number, maxAgeMs: number): boolean {
  const available = vehicle.attributes?.available;
  return (available === true || available === 'true') && ageMs(vehicle, nowMs) < maxAgeMs;
}

export function mayCarry(order: Order, vehicleId: string, { owner, tags, isRetired }: Profile): boolean {
  if (isRetired || (order.owner !== undefined && order.owner !== owner)) return false;
  for (const tag of order.tags) if (!tags.includes(tag)) return false;
  return !order.declinedBy?.includes(vehicleId) && !order.unansweredBy?.includes(vehicleId);
}

export function withCourier(order: Order, vehicleId: string, meters: number, now: string): Order {
  const courier = { vehicleId, distanceMeters: Math.round(meters * 100) / 100 };
  if (order.offerSeconds === 0) return changed(order, 'assigned', now, courier);
  const offerExpiresAt = new Date(Date.parse(now) + order.offerSeconds * 1000).toISOString();
  return changed(order, 'offered', now, { ...courier, offerExpiresAt });
}

/**
 * The order after its time has run out, or undefined if it has not. An offer goes by the log's time, so that
 * an answer given in time still counts when dispatch is behind.
 */
export function afterDeadline(order: Order, logTime: string, now: string): Order | undefined {
  if (order.status === 'searching')
    return order.expiresAt <= now ? changed(order, 'expired', now) : undefined;
  const hasLapsed = order.status === 'offered' && (order.offerExpiresAt as string) <= logTime;
  return hasLapsed ? withoutCourier(order, 'unansweredBy', now) : undefined;
}

/** The order once its courier has been taken away. It keeps nothing of the courier, and does not say why. */
export function afterRelease(order: Order, now: string): Order {
  const { vehicleId, distanceMeters, ...rest } = order;
  return changed(rest, order.expiresAt <= now ? 'expired' : 'searching', now);
}

export function isOpenTo(order: Order, { action, vehicleId }: OrderAnswer): boolean {
  if (action === 'cancel') return !isFinished(order);
  if (action === 'complete') return order.status === 'assigned' && isCourier(order, vehicleId);
  return order.status === 'offered' && order.vehicleId === vehicleId;
}

/** Whether the order stands as the answer would have left it. */
export function reflects(order: Order, { action, vehicleId }: OrderAnswer): boolean {
  if (action === 'cancel') return order.status === 'cancelled';
  if (action === 'complete') return order.status === 'completed' && isCourier(order, vehicleId);
  if (action === 'accept') return order.status === 'assigned' && order.vehicleId === vehicleId;
  return order.declinedBy?.includes(vehicleId as string) ?? false;
}

/** The order must be open to the answer. */
export function afterAnswer(order: Order, { action }: OrderAnswer, now: string): Order {
  if (action === 'decline') return withoutCourier(order, 'declinedBy', now);
  const status = ({ accept: 'assigned', complete: 'completed', cancel: 'cancelled' } as const)[action];
  return changed(order, status, now);
}

export function whyStale(order: Order, { action, vehicleId }: OrderAnswer): string {
  const isAnothers = holdsCourier(order) && !isCourier(order, vehicleId);
  const cause = `it is ${order.status}${isAnothers ? ' to another courier' : ''}`;
  const isTooLate = order.unansweredBy?.includes(vehicleId as string);
  return `cannot ${action} order ${JSON.stringify(order.orderId)}: ${isTooLate ? 'the offer timed out, and ' : ''}${cause}`;
}

export function changeOf(order: Order): OrderChange {
  const { maxDistanceMeters, tags, expiresAt, offerSeconds, declinedBy, unansweredBy, ...change } = order;
  return change;
}

function isCourier(order: Order, vehicleId: string | undefined): boolean {
  return vehicleId === undefined || order.vehicleId === vehicleId;
}

function withoutCourier(order: Order, list: 'declinedBy' | 'unansweredBy', now: string): Order {
  return { ...afterRelease(order, now), [list]: [...(order[list] ?? []), order.vehicleId] };
}

function changed(order: Order, status: OrderStatus, timestamp: string, fields?: Partial<Order>): Order {
  const { offerExpiresAt, ...rest } = order;
  return { ...rest, status, timestamp, version: order.version + 1, ...fields };
}
