import { signal } from '@preact/signals';
import type { Fence } from '../../../schemas/fence.ts';

export type Shape = Pick<Fence, 'geometry' | 'radiusMeters'>;

/** A shape that is not saved yet: the fence being edited, or a tether being sized. */
export const draft = signal<Shape>();
