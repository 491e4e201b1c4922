import type { FenceRule } from '../../schemas/fence.ts';
import type { Gap } from '../../schemas/records/gaps.ts';
import type { AlertType, CloseReason } from '../../schemas/rules.ts';
import type { LiveFence } from '../fences/live-fence.ts';

/** Enough of a fence to close a visit to it, even after the fence is gone. */
export interface FenceMark {
  /** Its place in the catalogue's log, which every edit changes. */
  readonly version: number;
  readonly rule: FenceRule;
  readonly label: string;
  readonly kind: LiveFence['kind'];
}

/** No one enters or leaves a fence that is everywhere. Its stays are open all the same, so that its rules apply. */
export function hasNoVisits({ kind, rule }: FenceMark): boolean {
  return rule === 'watch' && kind === 'everywhere';
}

/** Where a vehicle was at one time. A number that is unknown is NaN. */
export interface Fix {
  timeMs: number;
  latitude: number;
  longitude: number;
  speedKmh: number;
  accuracyMeters: number;
}

/** Where and why a visit begins or ends. */
export interface Transition extends Fix {
  initial: boolean;
  /** See `AlertRow.visitCause`. */
  cause: number;
  /** Set on an end that is not the vehicle's crossing of the boundary. */
  reason?: CloseReason;
}

export interface WithheldAlert extends Fix {
  type: AlertType;
  raisedAtMs: number;
}

/** What is remembered about one vehicle and one fence. Most pairs have nothing to remember, and so no stay. */
export class Stay<Fence extends FenceMark = LiveFence> {
  fence: Fence;
  /** Whether a visit or breach is under way. The next five fields describe its start. */
  isOpen = false;
  startMs = Number.NaN;
  latitude = Number.NaN;
  longitude = Number.NaN;
  initial = false;
  cause = 0;
  /** A start or an end that waits for `confirmSeconds`. */
  pending: Transition | undefined = undefined;
  /** Those of the visit that is open or pending, earliest first. */
  gaps: Gap[] | undefined = undefined;
  /** Set while recipients have not been told of the open visit. It lists what they may yet be sent. */
  withheld: WithheldAlert[] | undefined = undefined;
  /** When the clock, an edit or a sign of life, and no position, last switched the fence for this vehicle; otherwise 0. */
  switchedAtMs = 0;
  /** The state of each rule that has one, by the rule's name. */
  states: Record<string, unknown> | undefined = undefined;
  /** The version of its fence that it was last saved with. */
  savedWith: FenceMark | undefined = undefined;

  constructor(fence: Fence) {
    this.fence = fence;
  }
}
