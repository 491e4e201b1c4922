import { NO_OWNER } from '../../schemas/keys.ts';
import type { OrderChange, OrderFilter } from '../../schemas/order.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Access, maySee } from '../access/access.ts';
import type { Stop } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { type FeedFormat, type Place, SharedFeed } from '../stream/shared-feed.ts';

export interface OrderListener {
  /** `id` is what to pass as `lastEventId` to go on after this change. Reading waits for the promise. */
  onChange(change: OrderChange, id: string): void | Promise<void>;
  /** Some changes were no longer in the log. */
  onGap(): void | Promise<void>;
  /** The log could not be read, and nothing more will come. */
  onFault?(): void;
}

const ORDER_FEED: FeedFormat<OrderChange> = {
  topic: 'assignments',
  itemsOf: ({ value }) =>
    value ? { count: 1, at: () => JSON.parse(new TextDecoder().decode(value)) } : undefined,
  keysOf: ({ orderId, vehicleId, owner = NO_OWNER }) => [
    '',
    `order ${orderId}`,
    `owner ${owner}`,
    ...(vehicleId ? [`vehicle ${vehicleId}`] : []),
  ],
};

/** Passes on orders' changes as they are made: from now, or from just after the one with `lastEventId`. */
export async function streamOrders(
  { runtime: { log } }: Context,
  access: Access,
  { orderId, vehicleId, lastEventId }: OrderFilter & { lastEventId?: string },
  { onChange, onGap, onFault }: OrderListener,
): Promise<Stop> {
  const asked = lastEventId ? readPlace(lastEventId, log.partitionCount('assignments')) : undefined;
  function take(change: OrderChange, _offset: number, place: Place): void | Promise<void> {
    if (!maySee(access, change.owner) || (vehicleId !== undefined && change.vehicleId !== vehicleId)) return;
    return onChange(change, place.map(({ offset }) => offset).join('.'));
  }
  const narrowest = Object.entries({ order: orderId, vehicle: vehicleId, owner: access.owner }).find(
    ([, id]) => id !== undefined,
  );
  const feed = SharedFeed.of(log, ORDER_FEED);
  return feed.read({ keys: [narrowest?.join(' ') ?? ''], take, onGap, onFault }, asked);
}

function readPlace(id: string, partitionCount: number): Place {
  const parts = id.split('.');
  if (parts.length === partitionCount && parts.every((part) => /^\d{1,15}$/.test(part)))
    return parts.map((part) => ({ offset: Number(part), sentItems: 0 }));
  throw new Refusal(
    'invalid',
    'Last-Event-ID must be the `id:` of an event from this stream.',
    'Last-Event-ID',
  );
}
