import { signal } from '@preact/signals';
import { wrapped } from '../map/mercator.ts';

/** The circle that "Who was here?" asks about. */
export const searchedPlace = signal<{ latitude: number; longitude: number; radiusMeters: number }>();

/** A point of the map as the API's `near` takes it. */
export function nearOf({ lat, lng }: { lat: number; lng: number }): string {
  return `${lat.toFixed(5)},${wrapped(lng).toFixed(5)}`;
}
