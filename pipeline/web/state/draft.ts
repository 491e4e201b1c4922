import { signal } from '@preact/signals';
import type { Fence, FenceGeometry } from '../../../schemas/fence.ts';

/** Where a fence applies. With no geometry, that is everywhere or around other vehicles. */
export type Place = Pick<Fence, 'geometry' | 'radiusMeters' | 'everywhere' | 'around'>;
export type Shape = Place & { geometry: FenceGeometry };

export function hasShape<Placed extends Place>(place: Placed): place is Placed & Shape {
  return place.geometry !== undefined;
}

/** A shape that is not saved yet: the fence being edited, or a tether being sized. */
export const draft = signal<Shape>();
