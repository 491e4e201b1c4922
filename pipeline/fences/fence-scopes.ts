import type { Fence } from '../../schemas/fence.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { IdMap } from '../collections/id-map.ts';
import type { Box } from '../geo/box.ts';
import { FenceGroup } from './fence-group.ts';
import type { LiveFence } from './live-fence.ts';

export interface ScopeSearch {
  /** What the last `lookUp` found. */
  readonly found: readonly LiveFence[];
  /** The `stamp` of those fences. Callers may use the next number for a mark of their own. */
  readonly stamp: number;
  /** Finds the vehicle's `keep-in` fences, and its other fences that contain the point. Returns how many. */
  lookUp(vehicleId: string, profile: Profile, latitude: number, longitude: number): number;
  /** The vehicle's fences that may reach into the box. */
  near(vehicleId: string, profile: Profile, box: Box): Iterable<LiveFence>;
}

/** One count for all searches, since a fence can be in several. */
const stamps = { last: 0 };

export function nextStamp(): number {
  stamps.last += 2;
  return stamps.last;
}

/** Finds fences by whom they apply to before where they are, so other people's fences cost a position nothing. */
export class FenceScopes implements ScopeSearch {
  readonly found: LiveFence[] = [];
  stamp = 0;
  readonly #byVehicle = new IdMap<FenceGroup>();
  /** Keyed by owner, or by owner and tag. */
  readonly #byProfile = new IdMap<FenceGroup>();
  #groupsOfProfiles = new WeakMap<Profile, FenceGroup[]>();
  #lastProfile: Profile | undefined;
  #lastGroups: FenceGroup[] = [];
  #lastVehicleId: string | undefined;
  #lastGroup: FenceGroup | undefined;
  readonly #candidates: LiveFence[] = [];

  add(fence: LiveFence): void {
    this.#lastVehicleId = undefined;
    for (const [groups, key] of this.#placesOf(fence)) {
      let group = groups.get(key);
      if (!group) {
        group = new FenceGroup();
        groups.set(key, group);
        if (groups === this.#byProfile) this.#forgetProfiles();
      }
      group.add(fence);
    }
  }

  remove(fence: LiveFence): void {
    this.#lastVehicleId = undefined;
    for (const [groups, key] of this.#placesOf(fence)) {
      const group = groups.get(key) as FenceGroup;
      group.remove(fence);
      if (!group.isEmpty) continue;
      groups.delete(key);
      if (groups === this.#byProfile) this.#forgetProfiles();
    }
  }

  lookUp(vehicleId: string, profile: Profile, latitude: number, longitude: number): number {
    this.stamp = nextStamp();
    let count = 0;
    for (const group of this.#groupsOf(profile))
      count = this.#gather(group, vehicleId, profile, latitude, longitude, count);
    const own = this.#byVehicle.size > 0 ? this.#groupNaming(vehicleId) : undefined;
    return own ? this.#gather(own, vehicleId, profile, latitude, longitude, count) : count;
  }

  near(vehicleId: string, profile: Profile, box: Box): Set<LiveFence> {
    const named = this.#byVehicle.get(vehicleId)?.near(box) ?? [];
    const others = this.#groupsOf(profile).flatMap((group) => group.near(box));
    return new Set([...named, ...others].filter((fence) => isFor(fence, vehicleId, profile)));
  }

  #gather(
    group: FenceGroup,
    vehicleId: string,
    profile: Profile,
    latitude: number,
    longitude: number,
    countSoFar: number,
  ): number {
    let count = countSoFar;
    const candidateCount = group.concerning(latitude, longitude, this.#candidates);
    for (let index = 0; index < candidateCount; index++) {
      const fence = this.#candidates[index];
      if (fence.stamp === this.stamp || !isFor(fence, vehicleId, profile)) continue;
      fence.stamp = this.stamp;
      this.found[count++] = fence;
    }
    return count;
  }

  #groupNaming(vehicleId: string): FenceGroup | undefined {
    if (vehicleId !== this.#lastVehicleId) this.#lastGroup = this.#byVehicle.get(vehicleId);
    this.#lastVehicleId = vehicleId;
    return this.#lastGroup;
  }

  #groupsOf(profile: Profile): FenceGroup[] {
    if (profile === this.#lastProfile) return this.#lastGroups;
    let groups = this.#groupsOfProfiles.get(profile);
    if (!groups) {
      const owners = [...new Set([NO_OWNER, profile.owner])];
      const keys = owners.flatMap((owner) => [owner, ...profile.tags.map((tag) => tagKey(owner, tag))]);
      groups = keys.flatMap((key) => this.#byProfile.get(key) ?? []);
      this.#groupsOfProfiles.set(profile, groups);
    }
    this.#lastProfile = profile;
    this.#lastGroups = groups;
    return groups;
  }

  #forgetProfiles(): void {
    this.#groupsOfProfiles = new WeakMap();
    this.#lastProfile = undefined;
  }

  *#placesOf({ owner, kind, isSharedByMany, definition }: LiveFence): Generator<[IdMap<FenceGroup>, string]> {
    if (kind === 'around') return;
    const { vehicles, tags }: Partial<Fence> = isSharedByMany ? {} : definition;
    if (!vehicles && !tags) yield [this.#byProfile, owner];
    if (vehicles) for (const vehicleId of new Set(vehicles)) yield [this.#byVehicle, vehicleId];
    if (tags) for (const tag of new Set(tags)) yield [this.#byProfile, tagKey(owner, tag)];
  }
}

/** For a fence from one of the vehicle's groups. */
function isFor(fence: LiveFence, vehicleId: string, profile: Profile): boolean {
  return fence.isSharedByMany ? fence.appliesTo(vehicleId, profile) : fence.maySee(profile);
}

function tagKey(owner: string, tag: string): string {
  return owner + KEY_SEPARATOR + tag;
}
