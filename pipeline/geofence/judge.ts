import type { CatalogueView } from '../fences/catalogue-view.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { StayBudget } from '../fences/stay-budget.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { TripLog } from '../trips/trip-log.ts';
import { AttributeMerger } from '../vehicles/attributes.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Alerts } from './alerts.ts';
import { forget, setState, stateOf } from './rule-states.ts';
import { hopBox } from './rules/hop.ts';
import { showsChange } from './rules/presence.ts';
import { Stay } from './stay.ts';
import { StayCheck } from './stay-check.ts';
import { fireBefore } from './timers.ts';
import type { Uptime } from './uptime.ts';
import { abandon, applyTransition, isInside, isWorthKeeping, noteGap, transitionAt } from './visit-steps.ts';
import { leaveUnmatched } from './where.ts';

/** How long before a schedule switches a position can be made, and still be on its way when we act on the switch. */
const IN_FLIGHT_MS = 10 * 60_000;

/** Which fences to apply. Those that are `prompt` take a position at once, even if it may be a stray. */
type Fences = 'all' | 'prompt' | 'waiting';

/**
 * Applies the fences that concern a vehicle to its next position, in three steps: the hop, the time and the place.
 * The vehicle is still at its last position, and the caller moves it afterwards.
 */
export class Judge {
  readonly alerts: Alerts;
  readonly uptime: Uptime;
  readonly #budget: StayBudget;
  readonly #trips: TripLog | undefined;
  readonly #merger = new AttributeMerger();
  /** The stamp of the fences that the last lookup found. The next number marks a fence as done. */
  #stamp = 0;

  constructor(alerts: Alerts, uptime: Uptime, budget = new StayBudget(), trips?: TripLog) {
    this.#trips = trips;
    this.alerts = alerts;
    this.uptime = uptime;
    this.#budget = budget;
  }

  /** Applies the rules that look at the line from the vehicle to the position. */
  judgeHop(catalogue: CatalogueView, vehicle: Vehicle, position: PositionRow, group: Fences): void {
    const box = catalogue.hasCrossings && hopBox(vehicle, position);
    if (!box) return;
    const held = vehicle.attributes;
    for (const fence of catalogue.scopes.near(vehicle.id, vehicle.profile, box)) {
      if (!fence.hasHopRules || !isIn(group, fence)) continue;
      if (fence.arming?.spanAt(position.timeMs).isArmed === false) continue;
      if (vehicle.stays?.some((stay) => stay.fence === fence && stay.isOpen)) continue;
      const check = new StayCheck(this, vehicle, new Stay(fence));
      if (!fence.matches(held?.values)) continue;
      this.takeAttributes(vehicle, position);
      if (fence.matches(vehicle.attributes?.values))
        for (const rule of fence.rules) rule.atHop?.(check, position);
      vehicle.attributes = held;
    }
  }

  /** Fires the timers that the position's time shows to have passed. */
  passTime(vehicle: Vehicle, position: PositionRow, group: Fences): void {
    if (!vehicle.stays) return;
    noteGap(this.alerts, vehicle, position);
    for (const stay of vehicle.stays) {
      if (!isIn(group, stay.fence)) continue;
      if (stay.fence.hasTimers) fireBefore(new StayCheck(this, vehicle, stay), position);
      forget(stay, 'heard');
    }
  }

  takeAttributes(vehicle: Vehicle, message: PositionRow): void {
    vehicle.attributes = this.#merger.merge(vehicle.attributes, message.attributes);
  }

  /** Gives the vehicle the position's attributes, opens and closes visits, and applies the rules that look at the position itself. */
  judgePlace({ scopes }: CatalogueView, vehicle: Vehicle, position: PositionRow, group: Fences): void {
    const held = vehicle.attributes;
    this.takeAttributes(vehicle, position);
    // Trips wait for a jump too. They go first, because rules read the motion.
    if (group !== 'prompt') this.#trips?.take(vehicle, position);
    const foundCount = scopes.lookUp(vehicle.id, vehicle.profile, position.latitude, position.longitude);
    this.#stamp = scopes.stamp;
    if (vehicle.stays) this.#judgeStays(vehicle, vehicle.stays, position, group);
    for (let index = 0; index < foundCount; index++) {
      const fence = scopes.found[index];
      if (fence.stamp !== this.#stamp || !isIn(group, fence)) continue;
      const isInsideNow = this.#contains(fence, position);
      if (fence.isPlain && !showsChange(fence, false, position, isInsideNow)) continue;
      if (!this.#budget.admits(vehicle, vehicle.stays, fence)) continue;
      const stay = new Stay(fence);
      this.step(vehicle, stay, position, isInsideNow);
      if (!isWorthKeeping(stay, position)) continue;
      if (vehicle.stays) vehicle.stays.push(stay);
      else vehicle.stays = [stay];
    }
    // A jump gave its attributes when it came, and later messages may have changed them.
    if (group === 'waiting') vehicle.attributes = held;
  }

  #judgeStays(vehicle: Vehicle, stays: Stay[], position: PositionRow, group: Fences): void {
    const done = this.#stamp + 1;
    // Open stays go first, so that exits come before enters.
    for (const stay of stays) {
      if (!stay.isOpen || !isIn(group, stay.fence)) continue;
      this.step(vehicle, stay, position, this.#contains(stay.fence, position));
      stay.fence.stamp = done;
    }
    let keptCount = 0;
    for (const stay of stays) {
      const isJudged = isIn(group, stay.fence);
      if (isJudged && stay.fence.stamp !== done) {
        this.step(vehicle, stay, position, this.#contains(stay.fence, position));
        stay.fence.stamp = done;
      }
      if (stay.isOpen || !isJudged || (!stay.fence.isPlain && isWorthKeeping(stay, position)))
        stays[keptCount++] = stay;
    }
    if (keptCount === 0) vehicle.stays = undefined;
    else if (keptCount < stays.length) stays.length = keptCount;
  }

  /** A lookup finds a `keep-in` fence wherever the position is, and any other only if it contains the position. */
  #contains(fence: LiveFence, position: PositionRow): boolean {
    if (fence.rule === 'keep-in') return fence.shape.contains(position.latitude, position.longitude);
    return fence.stamp === this.#stamp;
  }

  step(vehicle: Vehicle, stay: Stay, position: PositionRow, isInsideNow: boolean): void {
    const { fence, switchedAtMs } = stay;
    if (fence.arming && !this.#isArmedFor(vehicle, stay, position)) return;
    // A position that a heartbeat has overtaken cannot date a change before the one that the heartbeat made.
    const timeMs = fence.where ? Math.max(position.timeMs, switchedAtMs) : position.timeMs;
    if (!fence.matches(vehicle.attributes?.values)) {
      leaveUnmatched(this.alerts, vehicle, stay, transitionAt(position, false, 0, timeMs));
      return;
    }
    const isShown = showsChange(fence, stay.isOpen, position, isInsideNow);
    if (fence.isPlain && !isShown) return;
    const shown = isShown
      ? transitionAt(position, wasAlreadyThere(vehicle, stay, position), 0, timeMs)
      : undefined;
    applyTransition(this.alerts, vehicle, stay, shown);
    if (fence.isPlain) return;
    const check = new StayCheck(this, vehicle, stay);
    for (const rule of fence.rules) {
      if (rule.atPosition)
        setState(stay, rule, rule.atPosition(check, stateOf(stay, rule), position, isInsideNow));
    }
  }

  #isArmedFor(vehicle: Vehicle, stay: Stay, position: PositionRow): boolean {
    const span = stay.fence.arming?.spanAt(position.timeMs);
    const beforeSwitchMs = stay.switchedAtMs - position.timeMs;
    // A position from just before a switch that has been acted on must not undo it, unless an edit has removed the switch.
    if (span && beforeSwitchMs > 0 && beforeSwitchMs < IN_FLIGHT_MS && span.toMs <= stay.switchedAtMs)
      return false;
    stay.switchedAtMs = 0;
    if (span?.isArmed) return true;
    abandon(this.alerts, vehicle, stay, 'disarmed');
    return false;
  }
}

function isIn(group: Fences, fence: LiveFence): boolean {
  return group === 'all' || fence.waits === (group === 'waiting');
}

/** Whether the vehicle did not drive in: it is seen for the first time, or the fence has come to apply to it. */
function wasAlreadyThere(vehicle: Vehicle, stay: Stay, position: PositionRow): boolean {
  if (Number.isNaN(vehicle.timeMs)) return true;
  const { arming, where } = stay.fence;
  const hasArmed = arming !== undefined && arming.spanAt(position.timeMs).fromMs > vehicle.timeMs;
  return (hasArmed || where !== undefined) && isInside(stay, vehicle);
}
