import type { CloseReason } from '../../schemas/rules.ts';
import type { Alerts } from '../geofence/alerts.ts';
import { formerSwitchMs, keepSwitch } from '../geofence/former-switch.ts';
import { Judge } from '../geofence/judge.ts';
import { endAtEdit, judgeAgain } from '../geofence/recheck.ts';
import { isMoving, MIN_GAP_MS, withGap } from '../geofence/rules/gap.ts';
import { StayCheck } from '../geofence/stay-check.ts';
import { fireAtTick, fireBefore, nextDueAtMs } from '../geofence/timers.ts';
import type { Uptime } from '../geofence/uptime.ts';
import { abandon, isWorthKeeping } from '../geofence/visit-steps.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { Vehicle } from '../vehicles/vehicle.ts';
import { copyFix } from './feed/copy-fix.ts';
import type { Pair } from './pair.ts';

/**
 * Applies the engine's rules to pairs. To the engine, a pair is one vehicle in an ordinary circle: it is where the watched
 * vehicle is, and it reports whenever the two are compared. Each method tells whether the pair is still worth keeping.
 */
export class PairJudge {
  readonly #alerts: Alerts;
  readonly #judge: Judge;
  readonly #vehicle = new Vehicle();
  readonly #position = new PositionRow();

  constructor(alerts: Alerts, uptime: Uptime) {
    this.#alerts = alerts;
    this.#judge = new Judge(alerts, uptime);
  }

  /** Compares the two vehicles' latest positions. */
  compare(pair: Pair): boolean {
    const { fence } = pair;
    const vehicle = this.#load(pair);
    const position = this.#position;
    this.#advance(pair);
    copyFix(position, vehicle);
    position.timeMs = pair.timeMs;
    position.receivedAtMs = pair.receivedAtMs;
    // An alert shows the circle as it is now, so its place must be the present one too.
    if (pair.pending)
      Object.assign(pair.pending, { latitude: vehicle.latitude, longitude: vehicle.longitude });
    if (pair.isOpen && isMoving(vehicle) && position.timeMs - vehicle.timeMs > MIN_GAP_MS) {
      pair.gaps = withGap(pair.gaps, [vehicle.timeMs, position.timeMs]);
      this.#alerts.revise(vehicle, pair);
    }
    if (fence.hasTimers && (pair.isOpen || pair.pending))
      fireBefore(new StayCheck(this.#judge, vehicle, pair), position);
    this.#judge.step(vehicle, pair, position, fence.shape.contains(position.latitude, position.longitude));
    return this.#store(pair, position);
  }

  /** Compares them after an edit, which is then the cause of any change. */
  compareAfterEdit(pair: Pair): boolean {
    this.#advance(pair);
    pair.switchedAtMs ||= formerSwitchMs(pair.watched, pair.fence);
    judgeAgain(this.#alerts, this.#load(pair), pair);
    return this.#store(pair);
  }

  tick(pair: Pair, timeMs: number): boolean {
    const check = new StayCheck(this.#judge, this.#load(pair), pair);
    fireAtTick(check, timeMs);
    const isKept = this.#store(pair);
    pair.dueAtMs = nextDueAtMs(check);
    return isKept;
  }

  /** Sends the pair's withheld alerts to its fence's recipients. */
  release(pair: Pair): void {
    this.#alerts.release(this.#load(pair), pair);
    this.#store(pair);
  }

  /** Ends the pair because of an edit. */
  end(pair: Pair, reason: CloseReason): void {
    (reason === 'deleted' || reason === 'reshaped' ? endAtEdit : abandon)(
      this.#alerts,
      this.#load(pair),
      pair,
      reason,
    );
    keepSwitch(pair.watched, pair);
    this.#store(pair);
  }

  #advance(pair: Pair): void {
    const { watched, center } = pair;
    const newer = watched.timeMs >= center.timeMs ? watched : center;
    pair.timeMs = newer.timeMs;
    pair.receivedAtMs = newer.receivedAtMs;
    pair.movingHops = Math.max(watched.movingHops, center.movingHops);
  }

  #load(pair: Pair): Vehicle {
    const { watched, center } = pair;
    const vehicle = this.#vehicle;
    pair.fence.centerOn(center);
    vehicle.id = watched.id;
    vehicle.profile = watched.profile;
    vehicle.attributes = watched.attributes;
    vehicle.alertCount = watched.alertCount;
    vehicle.source = watched.source ?? center.source;
    copyFix(vehicle, watched);
    // The distance between two fixes is no surer than the worse of them.
    vehicle.accuracyMeters = Math.max(watched.accuracyMeters || 0, center.accuracyMeters || 0);
    vehicle.timeMs = pair.timeMs;
    vehicle.receivedAtMs = pair.receivedAtMs;
    vehicle.movingHops = pair.movingHops;
    return vehicle;
  }

  #store(pair: Pair, at: Vehicle | PositionRow = this.#vehicle): boolean {
    pair.watched.alertCount = this.#vehicle.alertCount;
    pair.dueAtMs = 0;
    return isWorthKeeping(pair, at);
  }
}
