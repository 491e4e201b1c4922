import { computed, signal } from '@preact/signals';
import type { Alert } from '../../../schemas/alert.ts';
import { detail } from './navigation.ts';

/** The alert whose panel is open, once it has loaded. */
export const shownAlert = signal<Alert>();

/** The map marks the vehicle of any panel that has a `vehicleId`. */
export const selectedVehicleId = computed(() => {
  const shown = detail.value;
  return shown && 'vehicleId' in shown ? shown.vehicleId : shownAlert.value?.vehicleId;
});

export const selectedFence = computed((): { id: string; owner?: string } | undefined => {
  const [shown, alert] = [detail.value, shownAlert.value];
  if (shown?.kind === 'fence' || shown?.kind === 'edit') return shown;
  return alert && { id: alert.fenceId, owner: alert.fenceOwner };
});
