import type { Motion } from './motion.ts';

/** A receiver at rest states up to about walking pace. */
export const MOVING_KMH = 8;
/** A running engine keeps its tracker awake. So after a longer silence, the tracker went off with the engine. */
const MAX_IDLE_SILENCE_MS = 15 * 60_000;

/** 1 for on, 0 for off, and NaN if the attributes do not say. */
export function ignitionIn(attributes: Readonly<Record<string, unknown>> | undefined): number {
  const value = attributes?.ignition;
  if (value === undefined) return Number.NaN;
  if (typeof value === 'boolean') return value ? 1 : 0;
  if (/^(true|1|on|yes)$/i.test(String(value))) return 1;
  return /^(false|0|off|no)$/i.test(String(value)) ? 0 : Number.NaN;
}

/** Counts the time up to a message, with the ignition as it was before. */
export function idleUntil(motion: Motion, timeMs: number): void {
  const silentMs = timeMs - motion.heardMs;
  if (!(silentMs > 0)) return;
  motion.heardMs = timeMs;
  if (Number.isNaN(motion.idleFromMs)) return;
  if (silentMs > MAX_IDLE_SILENCE_MS) motion.idleFromMs = timeMs;
  else motion.idleMs = (motion.idleMs || 0) + silentMs;
}

/** Call it after `idleUntil`, with what that message says. */
export function noteIgnition(motion: Motion, timeMs: number, ignition: number): void {
  if (ignition >= 0) motion.ignition = ignition;
  if (Number.isNaN(motion.ignition)) return;
  if (Number.isNaN(motion.heardMs)) motion.heardMs = timeMs;
  if (Number.isNaN(motion.awayMs)) motion.lastIgnition = motion.ignition;
  if (motion.ignition === 0 || motion.lastSpeedKmh >= MOVING_KMH) motion.idleFromMs = Number.NaN;
  else if (Number.isNaN(motion.idleFromMs)) motion.idleFromMs = motion.heardMs;
}

/** How much of the idling that has been counted came after a time. */
export function idleAfter({ idleFromMs, heardMs }: Motion, timeMs: number): number {
  return Math.max(0, heardMs - Math.max(timeMs, idleFromMs)) || 0;
}
