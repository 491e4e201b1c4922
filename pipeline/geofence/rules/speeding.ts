import type { LiveFence } from '../../fences/live-fence.ts';
import type { Fix } from '../stay.ts';
import { isTooCoarse } from './presence.ts';
import type { Check, Rule } from './rule.ts';

// A driver who hovers at the limit is in one episode. It ends well under the limit, or after a while under it.
const CALM_SHARE_OF_LIMIT = 0.9;
const CALM_AFTER_MS = 30_000;

/** There is a state while an episode lasts. */
type State = { lastOverLimitMs: number };

/** Raises `speeding` once for each episode inside the fence. An unknown speed changes nothing. */
export const speeding: Rule<State> = {
  name: 'speeding',
  setting: 'speedLimitKmh',
  forgetsAt: ['abandoned', 'unset'],
  needsStay: (_fence: LiveFence, episode: State | undefined): boolean => episode !== undefined,

  atPosition(check: Check, episode: State | undefined, at: Fix, isInside: boolean): State | undefined {
    const { fence, isOpen } = check.stay;
    const limitKmh = fence.definition.speedLimitKmh as number;
    if (!isInside) {
      const isWithinMargin = isOpen && fence.rule !== 'keep-in';
      return isWithinMargin ? episode : undefined;
    }
    if (isTooCoarse(fence, at)) return episode;
    if (at.speedKmh > limitKmh) {
      if (!episode) check.raise('speeding', at, at.timeMs);
      return { lastOverLimitMs: at.timeMs };
    }
    const hasBeenCalm =
      episode && at.speedKmh <= limitKmh && at.timeMs - episode.lastOverLimitMs >= CALM_AFTER_MS;
    return hasBeenCalm || at.speedKmh <= limitKmh * CALM_SHARE_OF_LIMIT ? undefined : episode;
  },
};
