import type { Catalogue } from '../fences/catalogue.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import type { Span } from '../fences/schedule.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { Alerts } from './alerts.ts';
import { crosses, hopBox } from './rules/crossing.ts';
import { showsChange } from './rules/presence.ts';
import { startsSpeeding } from './rules/speeding.ts';
import { Stay, type Vehicle } from './stay.ts';
import { abandon, applyChange, changeAt, isInside, isWorthKeeping } from './stay-steps.ts';
import { fireBefore, fireDwellBy } from './timers.ts';
import type { Uptime } from './uptime.ts';

/** How long before a switch by the clock a position can be made, and still be on its way when we act on it. */
const IN_FLIGHT_MS = 10 * 60_000;

/** Applies every rule to a vehicle's next position. */
export class Judge {
  readonly #catalogue: Catalogue;
  readonly #alerts: Alerts;
  readonly #uptime: Uptime;

  constructor(catalogue: Catalogue, alerts: Alerts, uptime: Uptime) {
    this.#catalogue = catalogue;
    this.#alerts = alerts;
    this.#uptime = uptime;
  }

  /** The vehicle is still at its last position, and the caller moves it afterwards. */
  judge(vehicle: Vehicle<LiveFence>, position: PositionRow): void {
    const { scopes } = this.#catalogue;
    const foundCount = scopes.lookUp(vehicle.id, vehicle.profile, position.latitude, position.longitude);
    if (this.#catalogue.hasCrossings) this.#findCrossings(vehicle, position);
    if (vehicle.stays) this.#judgeStays(vehicle, vehicle.stays, position);
    for (let index = 0; index < foundCount; index++) {
      const fence = scopes.found[index];
      if (fence.stamp !== scopes.stamp) continue;
      const isInsideNow = this.#contains(fence, position);
      if (fence.isPlain && !showsChange(fence, false, position, isInsideNow)) continue;
      const stay = new Stay(fence);
      this.#step(vehicle, stay, position, isInsideNow);
      if (!isWorthKeeping(stay, position)) continue;
      if (vehicle.stays) vehicle.stays.push(stay);
      else vehicle.stays = [stay];
    }
  }

  #judgeStays(vehicle: Vehicle<LiveFence>, stays: Stay<LiveFence>[], position: PositionRow): void {
    const { stamp } = this.#catalogue.scopes;
    for (const stay of stays) {
      if (stay.fence.isPlain) continue;
      fireBefore(this.#alerts, this.#uptime, vehicle, stay, position);
      stay.isSilent = false;
    }
    // Open stays go first, so that exits come before enters. The next stamp marks a fence as done.
    for (const stay of stays) {
      if (!stay.isOpen) continue;
      this.#step(vehicle, stay, position, this.#contains(stay.fence, position));
      stay.fence.stamp = stamp + 1;
    }
    let keptCount = 0;
    for (const stay of stays) {
      if (stay.fence.stamp !== stamp + 1) {
        this.#step(vehicle, stay, position, this.#contains(stay.fence, position));
        stay.fence.stamp = stamp + 1;
      }
      if (stay.isOpen || (!stay.fence.isPlain && isWorthKeeping(stay, position))) stays[keptCount++] = stay;
    }
    if (keptCount === 0) vehicle.stays = undefined;
    else if (keptCount < stays.length) stays.length = keptCount;
  }

  #contains(fence: LiveFence, position: PositionRow): boolean {
    if (fence.rule === 'keep-in') return fence.shape.contains(position.latitude, position.longitude);
    return fence.stamp === this.#catalogue.scopes.stamp;
  }

  #step(vehicle: Vehicle, stay: Stay<LiveFence>, position: PositionRow, isInsideNow: boolean): void {
    const { fence } = stay;
    if (fence.arming && !this.#counts(vehicle, stay, position)) return;
    const isShown = showsChange(fence, stay.isOpen, position, isInsideNow);
    if (fence.isPlain && !isShown) return;
    const shown = isShown ? changeAt(position, wasAlreadyThere(vehicle, stay, position), 0) : undefined;
    applyChange(this.#alerts, vehicle, stay, shown);
    if (fence.isPlain) return;
    // A visit confirmed just now, or an exit that came to nothing, can leave a dwell overdue.
    fireDwellBy(this.#alerts, vehicle, stay, position);
    if (startsSpeeding(stay, position, isInsideNow)) {
      this.#alerts.raise('speeding', vehicle, stay, position, position.timeMs);
    }
  }

  /** Whether a fence with a schedule is armed for this position. */
  #counts(vehicle: Vehicle, stay: Stay, position: PositionRow): boolean {
    const beforeSwitchMs = stay.switchedAtMs - position.timeMs;
    const span = stay.fence.arming?.spanAt(position.timeMs) as Span;
    // An edit may have done away with the switch.
    if (beforeSwitchMs > 0 && beforeSwitchMs < IN_FLIGHT_MS && span.toMs <= stay.switchedAtMs) return false;
    stay.switchedAtMs = 0;
    if (span.isArmed) return true;
    abandon(this.#alerts, vehicle, stay, 'disarmed');
    return false;
  }

  #findCrossings(vehicle: Vehicle, position: PositionRow): void {
    const box = hopBox(vehicle, position);
    if (!box) return;
    for (const fence of this.#catalogue.scopes.near(vehicle.id, vehicle.profile, box)) {
      if (!fence.reportsCrossings || vehicle.stays?.some((stay) => stay.fence === fence && stay.isOpen))
        continue;
      if (crosses(fence, vehicle, position)) {
        this.#alerts.raise('cross', vehicle, new Stay(fence), position, position.timeMs);
      }
    }
  }
}

/** Whether the vehicle did not drive in: it is seen for the first time, or the fence has armed around it. */
function wasAlreadyThere(vehicle: Vehicle, stay: Stay, position: PositionRow): boolean {
  if (Number.isNaN(vehicle.timeMs)) return true;
  const { arming } = stay.fence;
  return (
    arming !== undefined && arming.spanAt(position.timeMs).fromMs > vehicle.timeMs && isInside(stay, vehicle)
  );
}
