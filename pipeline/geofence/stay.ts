import type { FenceRule } from '../../schemas/fence.ts';
import type { Arming } from '../fences/schedule.ts';
import type { Shape } from '../geo/shape.ts';
import { NO_PROFILE } from '../stream/blocks/profile.ts';

/** Enough of a fence to close a visit to it, even after the fence is gone. */
export interface FenceMark {
  /** Its place in the catalogue's log, which every edit changes. */
  readonly version: number;
  readonly rule: FenceRule;
  readonly label: string;
}

/** A fence as the rules need it. A rule that is not set has a value that can never be reached. */
export interface FenceTerms extends FenceMark {
  readonly shape: Shape;
  readonly marginMeters: number;
  readonly confirmMs: number;
  readonly dwellMs: number;
  readonly silentMs: number;
  readonly speedLimitKmh: number;
  readonly arming: Arming | undefined;
}

export interface Fix {
  timeMs: number;
  latitude: number;
  longitude: number;
  speedKmh: number;
  accuracyMeters: number;
}

/** Where and why a visit begins or ends. */
export interface Change extends Fix {
  initial: boolean;
  /** See `AlertRow.visitCause`. */
  cause: number;
}

/** What is remembered about one vehicle and one fence. Most pairs have nothing, and no stay. */
export class Stay<Fence extends FenceMark = FenceTerms> {
  fence: Fence;
  /** Whether a visit or breach is under way; the next five fields describe its start. */
  isOpen = false;
  startMs = Number.NaN;
  latitude = Number.NaN;
  longitude = Number.NaN;
  initial = false;
  cause = 0;
  /** A change that waits for `confirmSeconds`. */
  pending: Change | undefined = undefined;
  hasDwelt = false;
  isSilent = false;
  /** When it was last over the limit, while an episode of speeding lasts; otherwise 0. */
  speedingAtMs = 0;
  /** When the clock, and no position, last armed or disarmed the fence for this vehicle; otherwise 0. */
  switchedAtMs = 0;

  /** The version of its fence that it was last saved with. */
  savedWith: FenceMark | undefined = undefined;

  constructor(fence: Fence) {
    this.fence = fence;
  }
}

/** A vehicle's last position and all else that the rules remember of it. */
export class Vehicle<Fence extends FenceMark = FenceTerms> implements Fix {
  id = '';
  profile = NO_PROFILE;
  /** NaN until its first position. */
  timeMs = Number.NaN;
  latitude = Number.NaN;
  longitude = Number.NaN;
  speedKmh = Number.NaN;
  accuracyMeters = Number.NaN;
  receivedAtMs = Number.NaN;
  /** A position before this is late. */
  watermarkMs = Number.NEGATIVE_INFINITY;
  /** Time, latitude and longitude of earlier positions that are not before the watermark. See also `keepSwitch`. */
  recent: number[] | undefined = undefined;
  alertCount = 0;
  stays: Stay<Fence>[] | undefined = undefined;
}
