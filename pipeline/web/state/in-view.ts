import { computed, effect, signal } from '@preact/signals';
import type { MapDot, MapFence, MapFences, MapVehicles } from '../../../schemas/map.ts';
import { fenceDisplayName } from '../../../schemas/names.ts';
import type { Order, OrderStatus } from '../../../schemas/order.ts';
import type { Page } from '../../../schemas/query.ts';
import { api } from '../client/api.ts';
import { type Poll, poll } from '../client/poll.ts';
import { type Fleet, moveFleet } from './fleet.ts';
import { keepingLive } from './freshness.ts';
import { vehicleName } from './names.ts';

const FENCES_REFRESH_MS = 3000;
const ORDERS_REFRESH_MS = 2000;
const MAX_ORDERS = 500;

export const OPEN_STATUSES: readonly OrderStatus[] = ['searching', 'offered', 'assigned'];

/** What the map shows, with a margin, as the API takes it. */
export const bbox = signal('-180,-90,180,90');
export const fleet = signal<Fleet>({ vehicles: new Map(), isPartial: false });
export const isFleetPartial = computed(() => fleet.value.isPartial);
export const fences = signal<{ items: MapFence[]; dots?: MapDot[] }>({ items: [] });
export const openOrders = signal<Page<Order>>();
/** Counts the edits made on this page, so that the list can load again at once. */
export const fenceEditCount = signal(0);

let fencePoll: Poll | undefined;

export function watchView(): void {
  const vehiclePoll = poll(
    keepingLive(async () => {
      const view = await api<MapVehicles>('map/vehicles', { query: { bbox: bbox.peek() } });
      fleet.value = moveFleet(fleet.peek(), view, performance.now());
    }),
    // A crowded view costs the server more, and its dots hardly move.
    () => 900 + fleet.peek().vehicles.size / 5,
  );
  let stamp: string | undefined;
  fencePoll = poll(
    keepingLive(async () => {
      const view = await api<MapFences>('map/fences', { query: { bbox: bbox.peek(), stamp } });
      stamp = view.stamp;
      if (view.items) fences.value = { items: view.items, dots: view.dots };
    }),
    () => FENCES_REFRESH_MS,
  );
  poll(
    keepingLive(async () => {
      const query = { status: OPEN_STATUSES.join(), limit: MAX_ORDERS };
      openOrders.value = await api<Page<Order>>('orders', { query });
    }),
    () => ORDERS_REFRESH_MS,
  );
  let asked = bbox.peek();
  effect(() => {
    if (bbox.value === asked) return;
    asked = bbox.value;
    vehiclePoll.now();
    fencePoll?.now();
  });
}

/** Call it after saving or deleting a fence. */
export function refreshFences(): void {
  fenceEditCount.value++;
  fencePoll?.now();
}

/** Its name, wherever it is, or else its id. Those in view come with their names. */
export function vehicleLabel(vehicleId: string): string {
  const name = vehicleName(vehicleId);
  return fleet.peek().vehicles.get(vehicleId)?.label ?? name ?? vehicleId;
}

/** A tether with no name is called after its vehicle. */
export function fenceLabel(fence: { id: string; name: string }): string {
  return fenceDisplayName(fence, vehicleLabel);
}
