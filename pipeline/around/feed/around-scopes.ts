import type { Profile } from '../../../schemas/records/profile.ts';
import type { Catalogue } from '../../fences/catalogue.ts';
import type { LiveFence } from '../../fences/live-fence.ts';

/** No vehicle has this id, so a fence can select it only by its profile. */
const UNNAMED = '';

/** Finds the `around` fences that concern a vehicle: those that watch it, and those that move with it. */
export class AroundScopes<Fence extends LiveFence = LiveFence> {
  readonly fences: readonly Fence[];
  readonly #byVehicle = new Map<string, Fence[]>();
  readonly #byProfile = new WeakMap<Profile, Fence[]>();
  /** Those that select vehicles by their tags or their owner. */
  readonly #broad: Fence[];

  constructor(fences: readonly Fence[]) {
    this.fences = fences;
    this.#broad = fences.filter((fence) => !namesAll(fence));
    for (const fence of fences) {
      for (const vehicleId of namedIn(fence)) {
        if (!this.#byVehicle.get(vehicleId)?.push(fence)) this.#byVehicle.set(vehicleId, [fence]);
      }
    }
  }

  has(vehicleId: string, profile: Profile): boolean {
    if (this.#ofProfile(profile).length > 0) return true;
    return this.#byVehicle.get(vehicleId)?.some((fence) => concerns(fence, vehicleId, profile)) ?? false;
  }

  of(vehicleId: string, profile: Profile): readonly Fence[] {
    const named = this.#byVehicle.get(vehicleId)?.filter((fence) => concerns(fence, vehicleId, profile));
    return named ? [...new Set([...named, ...this.#ofProfile(profile)])] : this.#ofProfile(profile);
  }

  #ofProfile(profile: Profile): Fence[] {
    let fences = this.#byProfile.get(profile);
    if (!fences) {
      fences = this.#broad.filter((fence) => concerns(fence, UNNAMED, profile));
      this.#byProfile.set(profile, fences);
    }
    return fences;
  }
}

/** The `around` fences as they were at a version of the catalogue, as far as it remembers them. */
export function aroundFencesAt(catalogue: Catalogue, version: number): LiveFence[] {
  const replaced = catalogue.replacementsSince(version)?.flatMap(({ fence }) => fence ?? []) ?? [];
  return [...replaced, ...catalogue.aroundFences].filter(
    (fence) => fence.kind === 'around' && fence.version <= version,
  );
}

/** Whether the fence lists by id every vehicle that it concerns. */
export function namesAll({ definition: { vehicles, tags, around } }: LiveFence): boolean {
  return vehicles !== undefined && !tags && !around?.tags;
}

export function namedIn({ definition: { vehicles, around } }: LiveFence): Set<string> {
  return new Set([...(vehicles ?? []), ...(around?.vehicles ?? [])]);
}

function concerns(fence: LiveFence, vehicleId: string, profile: Profile): boolean {
  return fence.appliesTo(vehicleId, profile) || fence.isAround(vehicleId, profile);
}
