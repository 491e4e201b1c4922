import type { AlertType, RuleSetting } from '../../../schemas/rules.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import type { Moment, Vehicle } from '../../vehicles/vehicle.ts';
import type { Fix, Stay } from '../stay.ts';
import type { Uptime } from '../uptime.ts';

/**
 * Something that a fence watches for besides coming and going. A rule has no memory of its own. It is given its state
 * for one vehicle and one fence, and returns the next. The engine saves that state as JSON, under the rule's name.
 */
export interface Rule<State = unknown> {
  /** Stored states are filed under it, so it can never change. */
  readonly name: string;
  /** The fence's field that turns it on. */
  readonly setting: RuleSetting;
  /** When its state goes back to undefined by itself. */
  readonly forgetsAt?: readonly Occasion[];
  /** Whether it must go on following a vehicle that has no visit or breach under way. */
  needsStay?(fence: LiveFence, state: State | undefined): boolean;
  /** Called while the fence is armed, after the position has opened or closed its visit. */
  atPosition?(check: Check, state: State | undefined, position: Fix, isInside: boolean): State | undefined;
  /** Called for a fence near the line from the vehicle to its next position, if no visit is under way. */
  atHop?(check: Check, position: Fix): void;
  readonly timer?: Timer<State>;
}

export type Occasion =
  /** A visit or breach has ended. */
  | 'visit-end'
  /** A new fix or a heartbeat has come. */
  | 'heard'
  /** The fence was disarmed, no longer matches the vehicle, or was redrawn so that the vehicle is no longer in it. */
  | 'abandoned'
  /** An edit took the rule off the fence. */
  | 'unset';

/** What a rule does when time passes. It runs only while the fence is armed. */
export interface Timer<State> {
  /** On the vehicle's clock; infinite if nothing is to come. */
  deadlineMs(check: Check, state: State | undefined): number;
  /** When the deadline passes on our clock, if no position comes first. */
  dueAtMs(check: Check, deadlineMs: number): number;
  /** Whether a new position shows that the deadline has passed. */
  isPassedBy(check: Check, deadlineMs: number, position: Moment): boolean;
  /** The state that it returns must move or end the deadline. */
  fire(check: Check, deadlineMs: number): State | undefined;
}

/** One vehicle and one fence, as a rule sees them. */
export interface Check {
  /** It is still at its last position, but its attributes include those of the position that is being judged. */
  readonly vehicle: Vehicle;
  readonly stay: Stay;
  readonly uptime: Uptime;
  raise(type: AlertType, at: Fix, timeMs: number): void;
}

export function wholeMs(seconds: number | undefined): number {
  return Math.round((seconds ?? 0) * 1000);
}
