import { NO_PROFILE, type Profile } from '../../schemas/records/profile.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/scalars.ts';
import type { Registration } from '../../schemas/vehicle.ts';

export interface Registered {
  registration: Registration;
  profile: Profile;
  version: number;
}

const NO_VEHICLES: ReadonlySet<string> = new Set();

/** Vehicles' names, tags and owners. Vehicles that are alike share one profile object, which blocks rely on. */
export class VehicleRegister {
  readonly #vehicles = new Map<string, Registered>();
  readonly #byOwner = new Map<string, Set<string>>();
  readonly #profiles = new Map<string, { profile: Profile; uses: number }>();

  get(vehicleId: string): Registered | undefined {
    return this.#vehicles.size > 0 ? this.#vehicles.get(vehicleId) : undefined;
  }

  ids(): IterableIterator<string> {
    return this.#vehicles.keys();
  }

  ownedBy(owner: string): ReadonlySet<string> {
    return this.#byOwner.get(owner) ?? NO_VEHICLES;
  }

  set(registration: Registration, version: number): void {
    const { vehicleId, owner = NO_OWNER, tags } = registration;
    this.delete(vehicleId);
    const key = profileKey({ owner, tags });
    const shared = this.#profiles.get(key) ?? {
      profile: key === NO_OWNER ? NO_PROFILE : { owner, tags },
      uses: 0,
    };
    shared.uses++;
    this.#profiles.set(key, shared);
    this.#vehicles.set(vehicleId, { registration, profile: shared.profile, version });
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set<string>()).add(vehicleId));
  }

  delete(vehicleId: string): void {
    const profile = this.#vehicles.get(vehicleId)?.profile;
    if (!profile) return;
    this.#vehicles.delete(vehicleId);
    this.#byOwner.get(profile.owner)?.delete(vehicleId);
    const key = profileKey(profile);
    const shared = this.#profiles.get(key);
    if (shared && --shared.uses === 0) this.#profiles.delete(key);
  }
}

function profileKey({ owner, tags }: Profile): string {
  return [owner, ...tags].join(KEY_SEPARATOR);
}
