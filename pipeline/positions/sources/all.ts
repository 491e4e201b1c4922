import type { Listener } from '../../stream/ticker.ts';
import { HTTP } from './http.ts';
import { KAFKA } from './kafka.ts';

/** A vehicle counts as silent only for time in which all of these were listening. */
export const SOURCES: readonly Listener[] = [HTTP, KAFKA];
