import type { OrderChange, OrderFilter } from '../../schemas/order.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Access, maySee } from '../access/access.ts';
import type { Batch, Stop } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';

export interface OrderListener {
  /** `id` is what to pass as `lastEventId` to go on after this change. Reading waits for the promise. */
  onChange(change: OrderChange, id: string): void | Promise<void>;
  /** Some changes were no longer in the log. */
  onGap(): void | Promise<void>;
}

/** Passes on orders' changes as they are made: from now, or from just after the one with `lastEventId`. */
export async function streamOrders(
  { runtime: { log } }: Context,
  access: Access,
  { orderId, vehicleId, lastEventId }: OrderFilter & { lastEventId?: string },
  listener: OrderListener,
): Promise<Stop> {
  const asked = lastEventId ? readOffsets(lastEventId, log.partitionCount('assignments')) : undefined;
  const passes = (change: OrderChange): boolean =>
    maySee(access, change.owner) &&
    (orderId === undefined || change.orderId === orderId) &&
    (vehicleId === undefined || change.vehicleId === vehicleId);

  async function handle({ partition, records }: Batch): Promise<void> {
    const nextOffsets = await started;
    for (const { offset, value } of records) {
      if (offset > nextOffsets[partition]) await listener.onGap();
      nextOffsets[partition] = offset + 1;
      const change: OrderChange | null = value && JSON.parse(new TextDecoder().decode(value));
      if (change && passes(change)) await listener.onChange(change, nextOffsets.join('.'));
    }
  }

  const following = log.follow({ topic: 'assignments', from: asked ?? 'end', handle });
  const started: Promise<number[]> = following.then(async ({ startOffsets }) => {
    if (asked?.some((offset, partition) => offset !== startOffsets[partition])) await listener.onGap();
    return [...startOffsets];
  });
  await started;
  return (await following).stop;
}

function readOffsets(id: string, partitionCount: number): number[] {
  const parts = id.split('.');
  if (parts.length === partitionCount && parts.every((part) => /^\d{1,15}$/.test(part)))
    return parts.map(Number);
  throw new Refusal(
    'invalid',
    'Last-Event-ID must be the `id:` of an event from this stream.',
    'Last-Event-ID',
  );
}
