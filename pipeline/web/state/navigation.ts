import { computed, signal } from '@preact/signals';
import type { Alert } from '../../../schemas/alert.ts';
import type { Fence } from '../../../schemas/fence.ts';

export type Tab = 'alerts' | 'vehicles' | 'fences' | 'orders' | 'report';

/** What the panel shows on top of a tab's list. */
export type Detail =
  | { kind: 'alert'; alert: Alert }
  | { kind: 'vehicle'; vehicleId: string }
  | { kind: 'playback'; vehicleId: string; lastSeenMs: number }
  | { kind: 'fence'; id: string; owner?: string }
  | { kind: 'edit'; fence: Fence }
  | { kind: 'draw'; shape: 'circle' | 'polygon' }
  | { kind: 'import'; files?: File[] }
  | { kind: 'status' };

const MAX_DEPTH = 20;
const details = signal<Detail[]>([]);

export const tab = signal<Tab>('alerts');
export const detail = computed(() => details.value.at(-1));
/** On a phone, the panel folds away to leave the screen to the map. */
export const isFolded = signal(false);
export const isShaping = computed(() => detail.value?.kind === 'edit' || detail.value?.kind === 'draw');

export const selectedVehicleId = computed(() => {
  const shown = detail.value;
  return shown?.kind === 'alert'
    ? shown.alert.vehicleId
    : shown?.kind === 'vehicle'
      ? shown.vehicleId
      : undefined;
});

export const selectedFence = computed((): { id: string; owner?: string } | undefined => {
  const shown = detail.value;
  if (shown?.kind === 'alert') return { id: shown.alert.fenceId, owner: shown.alert.fenceOwner };
  return shown?.kind === 'fence' ? shown : shown?.kind === 'edit' ? shown.fence : undefined;
});

export function showTab(next: Tab, ...over: Detail[]): void {
  isFolded.value = next === tab.value && !detail.value && over.length === 0 && !isFolded.value;
  tab.value = next;
  details.value = over;
}

export function open(next: Detail): void {
  const kept = detail.value?.kind === next.kind ? details.value.slice(0, -1) : details.value;
  details.value = [...kept.slice(-MAX_DEPTH), next];
  isFolded.value = false;
}

export function goBack(): void {
  details.value = details.value.slice(0, -1);
}
