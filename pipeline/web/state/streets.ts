import { signal } from '@preact/signals';
import type { MapLook } from '../../../schemas/link.ts';

const STREETS_ITEM = 'fenceline.streets';

/** The user's choice. Until they have made it, the page calls no other host. */
export const wantsStreets = signal(localStorage.getItem(STREETS_ITEM) === 'on');
/** `patchy` means that the style loaded, but some of its tiles or symbols did not. */
export const streets = signal<'off' | 'loading' | 'shown' | 'patchy' | 'failed'>('off');

export function chooseStreets(isWanted: boolean): void {
  wantsStreets.value = isWanted;
  localStorage.setItem(STREETS_ITEM, isWanted ? 'on' : 'off');
}

export function retryStreets(): void {
  wantsStreets.value = false;
  wantsStreets.value = true;
}

/** The operator's own style comes first, and the demo's made-up town would not match real streets. */
export function offersStreets({ styleUrl, isDemo }: MapLook): boolean {
  return styleUrl === undefined && !isDemo;
}
