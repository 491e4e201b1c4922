import { LIMITS } from '../../schemas/limits.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import type { Stay } from '../geofence/stay.ts';
import { show } from '../text/values.ts';
import type { LiveFence } from './live-fence.ts';

/** Vehicles do not spread evenly, so no partition's share is smaller than this. */
const MIN_SHARE = 25_000;
const REPORT_INTERVAL_MS = 60_000;

export interface UnjudgedPair {
  vehicleId: string;
  fence: LiveFence;
  reason: string;
}

/**
 * Bounds the stays of one partition, which would otherwise grow as vehicles times fences. Saves are checked too, but
 * cannot foresee where fences overlap, or how many vehicles will report. A stay that exists is never taken away.
 */
export class StayBudget {
  #share = Number.POSITIVE_INFINITY;
  #perVehicle = Number.POSITIVE_INFINITY;
  /** By slot, the few vehicles that have more stays than are free. */
  readonly #crowded = new Map<number, { owner: string; extra: number }>();
  readonly #extraByOwner = new Map<string, number>();
  /** Both are by the fence's owner. */
  readonly #unjudged = new Map<string, UnjudgedPair>();
  readonly #reportedAtMs = new Map<string, number>();

  /** Until this is called there is no bound, which suits an engine that serves one person's file or one vehicle. */
  enforce(partitionCount: number): void {
    this.#share = Math.max(MIN_SHARE, Math.ceil(LIMITS.extraPairsPerOwner / partitionCount));
    this.#perVehicle = LIMITS.pairsPerVehicle;
  }

  /** Call it whenever a vehicle's row is written. */
  note(slot: number, owner: string, stayCount: number): void {
    const extra = stayCount - LIMITS.freePairsPerVehicle;
    if (extra <= 0 && this.#crowded.size === 0) return;
    const before = this.#crowded.get(slot);
    if (before) this.#add(before.owner, -before.extra);
    if (extra > 0) {
      this.#crowded.set(slot, { owner, extra });
      this.#add(owner, extra);
    } else this.#crowded.delete(slot);
  }

  /** Whether a vehicle that holds these stays may have one for another fence. */
  admits(
    vehicle: { id: string; profile: Profile },
    held: readonly Stay[] | undefined,
    fence: LiveFence,
  ): boolean {
    if (!held || held.length < LIMITS.freePairsPerVehicle) return true;
    const isFull = held.length >= this.#perVehicle;
    if (!isFull && (this.#extraByOwner.get(vehicle.profile.owner) ?? 0) < this.#share) return true;
    if (hasFreePair(held, fence.owner)) return true;
    if (!this.#unjudged.has(fence.owner))
      this.#unjudged.set(fence.owner, {
        vehicleId: vehicle.id,
        fence,
        reason: reasonFor(vehicle.id, fence, isFull),
      });
    return false;
  }

  /** One example for each owner whose fences were passed over, at most once a minute. */
  takeUnjudged(nowMs: number): UnjudgedPair[] {
    const due = [...this.#unjudged.values()].filter(
      ({ fence }) => Math.abs(nowMs - (this.#reportedAtMs.get(fence.owner) ?? 0)) >= REPORT_INTERVAL_MS,
    );
    for (const { fence } of due) this.#reportedAtMs.set(fence.owner, nowMs);
    this.#unjudged.clear();
    return due;
  }

  #add(owner: string, count: number): void {
    this.#extraByOwner.set(owner, (this.#extraByOwner.get(owner) ?? 0) + count);
  }
}

/** An admin's fences and an owner's each have free pairs of their own, so neither can crowd out the other. */
function hasFreePair(held: readonly Stay[], owner: string): boolean {
  let count = 0;
  for (const stay of held)
    if (stay.fence.owner === owner && ++count === LIMITS.freePairsPerVehicle) return false;
  return true;
}

function reasonFor(vehicleId: string, fence: LiveFence, isFull: boolean): string {
  const cause = isFull
    ? `it is followed in ${LIMITS.pairsPerVehicle} fences at once, which is the limit`
    : `its fleet is at the limit of ${LIMITS.extraPairsPerOwner} pairs of a vehicle and a fence, beyond ${LIMITS.freePairsPerVehicle} for each vehicle`;
  const mend = 'Its position is stored. Delete or narrow keep-in, everywhere or overlapping fences';
  return `vehicle ${show(vehicleId)} was not checked against the fence ${show(fence.id)}, and others may not be: ${cause}. ${mend}`;
}
