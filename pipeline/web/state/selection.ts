import { computed, type Signal, signal } from '@preact/signals';
import { useLayoutEffect } from 'preact/hooks';
import type { Alert } from '../../../schemas/alert.ts';
import type { Order } from '../../../schemas/order.ts';
import { detail } from './navigation.ts';

/** The alert or the order whose panel is open, once it has loaded. */
export const shownAlert = signal<Alert>();
export const shownOrder = signal<Order>();

/** Has the map mark something for as long as its panel shows. */
export function useShown<Item>(shown: Signal<Item | undefined>, item: Item | undefined): void {
  useLayoutEffect(() => {
    shown.value = item;
    return () => {
      shown.value = undefined;
    };
  }, [item]);
}

/** The map marks the vehicle of any panel that has a `vehicleId`. */
export const selectedVehicleId = computed(() => {
  const shown = detail.value;
  return shown && 'vehicleId' in shown ? shown.vehicleId : (shownAlert.value ?? shownOrder.value)?.vehicleId;
});

export const selectedFence = computed((): { id: string; owner?: string } | undefined => {
  const [shown, alert] = [detail.value, shownAlert.value];
  if (shown?.kind === 'fence' || shown?.kind === 'edit') return shown;
  return alert && { id: alert.fenceId, owner: alert.fenceOwner };
});
