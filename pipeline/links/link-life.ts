import type { StoredLink } from '../../schemas/link.ts';
import type { Order } from '../../schemas/order.ts';
import type { StoredRegistration } from '../../schemas/vehicle.ts';
import { hasExpired } from '../access/key-expiry.ts';
import { isFinished, orderKey } from '../dispatch/order-life.ts';
import { readOrders } from '../dispatch/order-rows.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import type { Context } from '../stream/context.ts';
import { deleteLinks, scanLinks } from './storage/link-rows.ts';

// Whether a link has ended is worked out each time that it is read. Deleting it afterwards only frees its room.

export interface LiveLink {
  /** Undefined while its order has no courier that may be shown. */
  vehicleId: string | undefined;
}

/** Gives undefined for each link that has ended. */
export async function checkLinks(
  context: Context,
  links: readonly StoredLink[],
): Promise<(LiveLink | undefined)[]> {
  const { catalogue, runtime } = context;
  const ofOrders = links.filter(
    (link): link is StoredLink & { orderId: string } => link.orderId !== undefined,
  );
  const found = await readOrders(runtime.store, ofOrders.map(orderKey));
  const orders = new Map(ofOrders.map(({ id }, index) => [id, found[index]]));
  // A link may have been made by a process that knows of a later edit.
  await context.syncCatalogue();
  return links.map((link) => {
    const { id, vehicleId } = link;
    if (hasExpired(link)) return undefined;
    if (vehicleId !== undefined) return isStillTheirs(catalogue, link, vehicleId) ? { vehicleId } : undefined;
    const order = orders.get(id);
    if (!order || order.createdAt !== link.orderCreatedAt || isFinished(order)) return undefined;
    return { vehicleId: shownCourier(catalogue, link, order) };
  });
}

/** Deletes one owner's ended links, or everybody's. */
export async function dropEndedLinks(context: Context, owner?: string): Promise<void> {
  const { store } = context.runtime;
  for await (const filed of scanLinks(store, { owner })) {
    const links = filed.map(({ link }) => link);
    const live = await checkLinks(context, links);
    await deleteLinks(
      store,
      links.filter((_, index) => !live[index]),
    );
  }
}

function isStillTheirs(catalogue: Catalogue, link: StoredLink, vehicleId: string): boolean {
  const registration: StoredRegistration | undefined = catalogue.registration(vehicleId);
  return registration?.owner === link.owner && registration?.tenureSinceMs === link.tenureSinceMs;
}

/** Dispatch can be behind the catalogue, and it lets an admin's order keep a courier that changes hands. */
function shownCourier(catalogue: Catalogue, link: StoredLink, order: Order): string | undefined {
  if (order.status !== 'assigned') return undefined;
  const registration: StoredRegistration | undefined = catalogue.registration(order.vehicleId as string);
  if (registration?.retired || (order.owner !== undefined && order.owner !== registration?.owner))
    return undefined;
  const sharedSinceMs = Math.max(Date.parse(link.createdAt), Date.parse(order.timestamp));
  return (registration?.tenureSinceMs ?? 0) > sharedSinceMs ? undefined : order.vehicleId;
}
