import { effect, signal } from '@preact/signals';
import type { MapFence, MapFences, MapVehicles } from '../../../schemas/map.ts';
import { fenceDisplayName, vehicleOfUnnamedTether } from '../../../schemas/names.ts';
import type { Order } from '../../../schemas/order.ts';
import type { Page } from '../../../schemas/query.ts';
import { api } from '../client/api.ts';
import { type Poll, poll } from '../client/poll.ts';
import { type Fleet, moveFleet } from './fleet.ts';

const FENCES_REFRESH_MS = 3000;
const ORDERS_REFRESH_MS = 2000;
const MAX_ORDERS = 500;

/** What the map shows, with a margin, as the API takes it. */
export const bbox = signal('-180,-90,180,90');
export const fleet = signal<Fleet>({ vehicles: new Map(), isPartial: false });
export const fences = signal<{ items: MapFence[]; isPartial?: boolean }>({ items: [] });
export const openOrders = signal<Page<Order>>();

let fencePoll: Poll | undefined;

export function watchView(): void {
  const vehiclePoll = poll(
    async () => {
      const view = await api<MapVehicles>('map/vehicles', { query: { bbox: bbox.peek() } });
      fleet.value = moveFleet(fleet.peek(), view, performance.now());
    },
    // A crowded view costs the server more, and its dots hardly move.
    () => 900 + fleet.peek().vehicles.size / 5,
  );
  let stamp: string | undefined;
  fencePoll = poll(
    async () => {
      const view = await api<MapFences>('map/fences', { query: { bbox: bbox.peek(), stamp } });
      stamp = view.stamp;
      if (view.items) fences.value = { items: view.items, isPartial: view.isPartial };
    },
    () => FENCES_REFRESH_MS,
  );
  poll(
    async () => {
      const query = { status: 'searching,offered,assigned', limit: MAX_ORDERS };
      openOrders.value = await api<Page<Order>>('orders', { query });
    },
    () => ORDERS_REFRESH_MS,
  );
  let asked = bbox.peek();
  effect(() => {
    if (bbox.value === asked) return;
    asked = bbox.value;
    vehiclePoll.now();
    refreshFences();
  });
}

export function refreshFences(): void {
  fencePoll?.now();
}

/** Its name if it has one and is in view, or else its id. */
export function vehicleLabel(vehicleId: string): string {
  return fleet.peek().vehicles.get(vehicleId)?.label ?? vehicleId;
}

/** A tether with no name is called after its vehicle. The server has done that for the fences in view. */
export function fenceLabel(fence: { id: string; name: string; owner?: string }): string {
  if (vehicleOfUnnamedTether(fence) === undefined) return fence.name;
  const inView = fences.value.items.find(({ id, owner }) => id === fence.id && owner === fence.owner);
  return inView?.name ?? fenceDisplayName(fence, vehicleLabel);
}
