import { boxAround } from '../geo/box.ts';
import { isWithinMeters } from '../geo/distance.ts';
import { forgetPassedSwitches } from '../geofence/former-switch.ts';
import { movingHopsAfter } from '../geofence/rules/gap.ts';
import { isEngaged } from '../geofence/rules/presence.ts';
import { Move } from '../geofence/track.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import { AttributeMerger } from '../vehicles/attributes.ts';
import { copyFix } from './feed/copy-fix.ts';
import { file, type Role } from './groups.ts';
import type { MovingFence } from './moving-fence.ts';
import { type Member, Pair } from './pair.ts';
import { PairBook } from './pair-book.ts';
import type { PairJudge } from './pair-judge.ts';
import type { Lookahead } from './reorder-buffer.ts';

/** In how many circles of one fence a vehicle is followed at a time. */
export const MAX_PAIRS = 50;
/** A position that comes after a newer one of the other vehicle still counts, if it is behind by no more than this. */
const MAX_BEHIND_MS = 60_000;

/** Takes positions in time order, and compares each with the latest of the vehicles that it may make a pair with. */
export class Matcher {
  readonly book: PairBook;
  /** The fences that have passed a pair over for want of room. The caller empties it. */
  readonly crowded = new Set<MovingFence>();
  /** Whether its fences wait to see if a jump is a stray. */
  readonly waits: boolean;
  readonly #judge: PairJudge;
  readonly #ahead: Lookahead;
  readonly #move = new Move();
  readonly #merger = new AttributeMerger();
  /** The time of the position before the one that is being taken; NaN if there was none. */
  #previousMs = Number.NaN;
  /** Whether that position is one that the member had already, told again after an edit. */
  #isToldAgain = false;

  constructor(judge: PairJudge, ahead: Lookahead, waits: boolean) {
    this.book = new PairBook(judge);
    this.waits = waits;
    this.#judge = judge;
    this.#ahead = ahead;
  }

  take(position: PositionRow): void {
    const member = this.book.memberFor(position.vehicleId, position.profile);
    this.book.touch(member);
    if (member.roles.length === 0) {
      if (member.alertCount === 0) this.book.remove(member);
      return;
    }
    member.source = position.source;
    const isRepeat = repeatsEarlier(member, position);
    if (!isRepeat) {
      member.attributes = this.#merger.merge(undefined, position.attributes);
      member.isUnsure = this.waits && position.stray;
    }
    if (member.isUnsure) return;
    this.#previousMs = member.timeMs;
    this.#isToldAgain = position.revision > 1 && !(member.isPlaced && position.timeMs > member.timeMs);
    if (!member.isPlaced || !(isRepeat || this.#isToldAgain)) this.#moveTo(member, position);
    // From the end, since a pair that goes is replaced by the last.
    for (let place = member.pairs.length - 1; place >= 0; place--) this.#follow(member.pairs[place], member);
    if (member.circles.size > 0) for (const pair of member.circles) this.#follow(pair, member);
    for (const role of member.roles) this.#findPairs(role);
  }

  /** Fires the timers that are due, of the pairs that have no positions waiting to say better. */
  tick(timeMs: number): void {
    for (const pair of this.book.timed) {
      const isDue = pair.dueAtMs <= timeMs;
      if (!(isDue || pair.withheld?.length) || !this.#isQuiet(pair.watched) || !this.#isQuiet(pair.center))
        continue;
      if (pair.withheld?.length) this.#judge.release(pair);
      this.book.settle(pair, this.#judge.tick(pair, timeMs));
    }
  }

  /** `isGone` tells a fence that was deleted from one that is now another matcher's. */
  setFences(fences: readonly MovingFence[], isGone: (fence: MovingFence) => boolean): void {
    for (const pair of this.book.setFences(fences, isGone)) {
      const isComparable =
        this.#isComparable(pair.fence, pair.watched, pair.center) ||
        this.#isComparable(pair.fence, pair.center, pair.watched);
      this.book.settle(pair, isComparable ? this.#judge.compareAfterEdit(pair) : pair.isOpen);
    }
  }

  #moveTo(member: Member, position: PositionRow): void {
    member.movingHops = movingHopsAfter(member, this.#move.measure(member, position), position);
    member.fixCount = Math.min(2, member.fixCount + 1);
    copyFix(member, position);
    member.isExpired = false;
    member.watermarkMs = position.timeMs;
    if (member.notes) forgetPassedSwitches(member);
    file(member);
  }

  #follow(pair: Pair, mover: Member): void {
    const { fence, watched, center } = pair;
    const other = watched === mover ? center : watched;
    // That the watched vehicle no longer matches is known without the other's position.
    if (this.#isComparable(fence, mover, other) || !fence.matches(watched.attributes?.values)) {
      this.book.settle(pair, this.#judge.compare(pair));
    } else if (mover.timeMs - other.timeMs > fence.ageLimitMs) {
      pair.movingHops = Math.max(pair.movingHops, mover.movingHops);
      // One that only waits for its fence to arm must not open on positions that no longer belong together.
      this.book.settle(pair, pair.isOpen || pair.pending !== undefined);
    }
  }

  #findPairs(own: Role): void {
    const { member, group, isWatched, carried } = own;
    const { centers, others } = group;
    const box = boxAround({
      latitude: member.latitude,
      longitude: member.longitude,
      radiusMeters: group.reachMeters,
    });
    let hasRoom = isWatched;
    for (let place = centers.findIn(box) - 1; place >= 0; place--) {
      const other = centers.found[place];
      if (other === own) continue;
      // In a crowd, there is no need to try every circle.
      for (let at = 0; hasRoom && at < other.carried.length; at++)
        hasRoom = this.#meet(other.carried[at], own, other, member) || group.fenceCount > 1;
      if (!other.isWatched) continue;
      for (const fence of carried) {
        const isDone = isWatched && !fence.where && other.carried.includes(fence);
        if (!isDone) this.#meet(fence, other, own, member);
      }
    }
    if (carried.length === 0) return;
    for (let place = others.findIn(box) - 1; place >= 0; place--) {
      for (const fence of carried) this.#meet(fence, others.found[place], own, member);
    }
  }

  /** Starts a pair if the two make one. False means that the watched vehicle has no room for another. */
  #meet(fence: MovingFence, watchedRole: Role, centerRole: Role, mover: Member): boolean {
    const [watched, center] = [watchedRole.member, centerRole.member];
    if (hasPair(fence, watched, center) || hasPair(fence, center, watched)) return true;
    const { radiusMeters } = fence.shape;
    const isInside = isWithinMeters(
      center.latitude,
      center.longitude,
      watched.latitude,
      watched.longitude,
      radiusMeters,
    );
    if (!isEngaged(fence, isInside) || !fence.matches(watched.attributes?.values)) return true;
    const other = mover === watched ? center : watched;
    if (!this.#isComparable(fence, mover, other)) return true;
    const isMutual =
      centerRole.isWatched && watchedRole.carried.includes(fence) && fence.matches(center.attributes?.values);
    const full = isFull(fence, watched, isMutual)
      ? watched
      : isMutual && isFull(fence, center, true) && center;
    if (full) {
      this.crowded.add(fence);
      return full !== watched;
    }
    const pair =
      isMutual && center.id < watched.id
        ? new Pair(fence, center, watched)
        : new Pair(fence, watched, center);
    // The engine tells by this whether the two came together, or were found so.
    const isOtherNew = other.fixCount === 1 && other.timeMs >= mover.timeMs;
    pair.timeMs = isOtherNew ? Number.NaN : this.#previousMs;
    pair.receivedAtMs = mover.receivedAtMs;
    if (this.#isToldAgain ? this.#judge.compareAfterEdit(pair) : this.#judge.compare(pair))
      this.book.add(pair);
    return true;
  }

  /** Whether time order would set these two positions side by side. */
  #isComparable(fence: MovingFence, mover: Member, other: Member): boolean {
    const aheadMs = mover.timeMs - other.timeMs;
    if (mover.isUnsure || other.isUnsure || Math.abs(aheadMs) > fence.ageLimitMs) return false;
    const olderNextMs = this.#ahead.nextMsOf(aheadMs >= 0 ? other.id : mover.id);
    if (olderNextMs !== Infinity) return olderNextMs > Math.max(mover.timeMs, other.timeMs);
    return aheadMs === 0 || (this.#ahead.isComplete && aheadMs >= -MAX_BEHIND_MS);
  }

  #isQuiet({ id, isUnsure }: Member): boolean {
    return !isUnsure && this.#ahead.nextMsOf(id) === Infinity;
  }
}

/** Whether `geofence` has sent a position twice, as it can after a crash. One whose clock went back arrived later. */
function repeatsEarlier(member: Member, { timeMs, receivedAtMs, revision }: PositionRow): boolean {
  return revision === 1 && timeMs < member.timeMs && receivedAtMs <= member.receivedAtMs;
}

function hasPair(fence: MovingFence, { pairs }: Member, center: Member): boolean {
  for (const pair of pairs) if (pair.center === center && pair.fence === fence) return true;
  return false;
}

/** Of two that match both ways, either might have been the watched one, so their circles count too. */
function isFull(fence: MovingFence, { pairs, circles }: Member, countsCircles: boolean): boolean {
  if (pairs.length + circles.size < MAX_PAIRS) return false;
  let count = 0;
  for (const pair of pairs) if (pair.fence === fence) count++;
  if (countsCircles) for (const pair of circles) if (pair.fence === fence && ++count >= MAX_PAIRS) break;
  return count >= MAX_PAIRS;
}
