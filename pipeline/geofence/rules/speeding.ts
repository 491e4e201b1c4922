import type { Fix, Stay } from '../stay.ts';

// A driver who hovers at the limit is in one episode. It ends well under the limit, or after a while under it.
const CALM_SHARE_OF_LIMIT = 0.9;
const CALM_AFTER_MS = 30_000;

/** Whether this position starts an episode of speeding inside the fence. An unknown speed changes nothing. */
export function startsSpeeding(stay: Stay, at: Fix, isInside: boolean): boolean {
  const { speedLimitKmh, rule } = stay.fence;
  if (!isInside) {
    const isWithinMargin = stay.isOpen && rule !== 'keep-in';
    if (!isWithinMargin) stay.speedingAtMs = 0;
    return false;
  }
  if (at.speedKmh > speedLimitKmh) {
    const isNew = stay.speedingAtMs === 0;
    stay.speedingAtMs = at.timeMs;
    return isNew;
  }
  const hasBeenCalm = at.speedKmh <= speedLimitKmh && at.timeMs - stay.speedingAtMs >= CALM_AFTER_MS;
  if (hasBeenCalm || at.speedKmh <= speedLimitKmh * CALM_SHARE_OF_LIMIT) stay.speedingAtMs = 0;
  return false;
}
