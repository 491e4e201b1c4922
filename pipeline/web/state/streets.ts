import { signal } from '@preact/signals';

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
