import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import { NO_PROFILE, type Profile } from '../../schemas/records/profile.ts';
import type { Registration } from '../../schemas/vehicle.ts';

export interface Registered {
  registration: Registration;
  profile: Profile;
  version: number;
}

const NO_VEHICLES: ReadonlySet<string> = new Set();

/** Vehicles' names, tags and owners. Vehicles that are alike share one profile object, which blocks rely on. */
export class VehicleRegister {
  readonly retired = new Set<string>();
  readonly #vehicles = new Map<string, Registered>();
  readonly #byOwner = new Map<string, Set<string>>();
  readonly #profiles = new Map<string, { profile: Profile; uses: number }>();

  get(vehicleId: string): Registered | undefined {
    return this.#vehicles.size > 0 ? this.#vehicles.get(vehicleId) : undefined;
  }

  /** Whether any vehicle has ever been given an owner. */
  get hasOwners(): boolean {
    return this.#byOwner.size > (this.#byOwner.has(NO_OWNER) ? 1 : 0);
  }

  ids(): IterableIterator<string> {
    return this.#vehicles.keys();
  }

  ownedBy(owner: string): ReadonlySet<string> {
    return this.#byOwner.get(owner) ?? NO_VEHICLES;
  }

  set(registration: Registration, version: number): void {
    const { vehicleId, owner = NO_OWNER } = registration;
    this.delete(vehicleId);
    const profile = profileFor(registration);
    const key = profileKey(profile);
    const shared = this.#profiles.get(key) ?? {
      profile: key === profileKey(NO_PROFILE) ? NO_PROFILE : profile,
      uses: 0,
    };
    if (profile.isRetired) this.retired.add(vehicleId);
    shared.uses++;
    this.#profiles.set(key, shared);
    this.#vehicles.set(vehicleId, { registration, profile: shared.profile, version });
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set<string>()).add(vehicleId));
  }

  delete(vehicleId: string): void {
    const profile = this.#vehicles.get(vehicleId)?.profile;
    if (!profile) return;
    this.#vehicles.delete(vehicleId);
    this.retired.delete(vehicleId);
    this.#byOwner.get(profile.owner)?.delete(vehicleId);
    const key = profileKey(profile);
    const shared = this.#profiles.get(key);
    if (shared && --shared.uses === 0) this.#profiles.delete(key);
  }
}

export function profileFor({ owner = NO_OWNER, tags, retired }: Registration): Profile {
  return retired ? { owner, tags, isRetired: true } : { owner, tags };
}

function profileKey({ owner, tags, isRetired = false }: Profile): string {
  return [isRetired, owner, ...tags].join(KEY_SEPARATOR);
}
