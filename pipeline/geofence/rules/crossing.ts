import type { Fix } from '../stay.ts';
import { hopMeters } from './hop.ts';
import { isTooCoarse } from './presence.ts';
import type { Check, Rule } from './rule.ts';

/** Raises `cross` when a hop passes through the fence with neither end inside it. */
export const crossing: Rule<never> = {
  name: 'crossing',
  setting: 'crossings',

  atHop(check: Check, to: Fix): void {
    const { vehicle: from } = check;
    const { fence } = check.stay;
    const { shape, rule, marginMeters } = fence;
    // Passing through a `keep-in` fence from outside to outside is part of a breach, and no news.
    if (rule === 'keep-in' || isTooCoarse(fence, from) || isTooCoarse(fence, to)) return;
    // A vehicle parked by a corner would otherwise cut it with every wobble.
    const noiseMeters = Math.max(marginMeters, from.accuracyMeters || 0, to.accuracyMeters || 0);
    const crosses =
      hopMeters(from, to) > 2 * noiseMeters &&
      !shape.contains(from.latitude, from.longitude) &&
      !shape.contains(to.latitude, to.longitude) &&
      shape.isCrossedBy(from.latitude, from.longitude, to.latitude, to.longitude);
    if (crosses) check.raise('cross', to, to.timeMs);
  },
};
