import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import { NO_PROFILE, type Profile } from '../../schemas/records/profile.ts';
import type { Box } from '../geo/box.ts';
import type { Catalogue } from './catalogue.ts';
import { FenceScopes, nextStamp, type ScopeSearch } from './fence-scopes.ts';
import type { LiveFence } from './live-fence.ts';
import type { Registered } from './vehicle-register.ts';

/** What positions are judged by: the fences and registrations as they were at one version of the catalogue. */
export interface CatalogueView {
  readonly version: number;
  readonly scopes: ScopeSearch;
  /** Either may be true although no fence has such a rule. They only spare work. */
  readonly hasTimers: boolean;
  readonly hasCrossings: boolean;
  fence(owner: string, id: string): LiveFence | undefined;
  profileOf(vehicleId: string): Profile;
  registrationVersion(vehicleId: string): number;
}

/**
 * The catalogue as it was at an earlier version, for a partition that has yet to reach the later edits in its log.
 * It copies nothing: it hides what is newer, and puts back what the later edits replaced.
 */
export class PastCatalogue implements CatalogueView, ScopeSearch {
  readonly version: number;
  readonly scopes: ScopeSearch = this;
  readonly found: LiveFence[] = [];
  stamp = 0;
  hasTimers = false;
  hasCrossings = false;
  readonly #present: Catalogue;
  readonly #replacedScopes = new FenceScopes();
  readonly #replacedFences = new Map<string, LiveFence>();
  readonly #replacedVehicles = new Map<string, Registered>();
  #knownThroughVersion: number;

  constructor(present: Catalogue, version: number) {
    this.#present = present;
    this.version = version;
    this.#knownThroughVersion = version;
  }

  /** Call it after each change to the catalogue. False means that it has forgotten what this view needs. */
  catchUp(): boolean {
    const replacements = this.#present.replacementsSince(this.#knownThroughVersion);
    if (!replacements) return false;
    for (const { fence, vehicle } of replacements) {
      if (vehicle && vehicle.version <= this.version)
        this.#replacedVehicles.set(vehicle.registration.vehicleId, vehicle);
      if (!fence || fence.version > this.version) continue;
      this.#replacedFences.set(fence.owner + KEY_SEPARATOR + fence.id, fence);
      this.#replacedScopes.add(fence);
      this.hasTimers ||= fence.hasTimers;
      this.hasCrossings ||= fence.hasHopRules;
    }
    this.hasTimers ||= this.#present.hasTimers;
    this.hasCrossings ||= this.#present.hasCrossings;
    this.#knownThroughVersion = this.#present.version;
    return true;
  }

  fence(owner: string, id: string): LiveFence | undefined {
    const fence = this.#present.fence(owner, id);
    return fence && fence.version <= this.version
      ? fence
      : this.#replacedFences.get(owner + KEY_SEPARATOR + id);
  }

  profileOf(vehicleId: string): Profile {
    return this.#registered(vehicleId)?.profile ?? NO_PROFILE;
  }

  registrationVersion(vehicleId: string): number {
    return this.#registered(vehicleId)?.version ?? -1;
  }

  lookUp(vehicleId: string, profile: Profile, latitude: number, longitude: number): number {
    let count = 0;
    for (const scopes of [this.#present.scopes, this.#replacedScopes]) {
      const foundCount = scopes.lookUp(vehicleId, profile, latitude, longitude);
      for (let index = 0; index < foundCount; index++)
        if (scopes.found[index].version <= this.version) this.found[count++] = scopes.found[index];
    }
    this.stamp = nextStamp();
    for (let index = 0; index < count; index++) this.found[index].stamp = this.stamp;
    return count;
  }

  near(vehicleId: string, profile: Profile, box: Box): LiveFence[] {
    return [this.#present.scopes, this.#replacedScopes]
      .flatMap((scopes) => [...scopes.near(vehicleId, profile, box)])
      .filter(({ version }) => version <= this.version);
  }

  #registered(vehicleId: string): Registered | undefined {
    const registered = this.#present.registered(vehicleId);
    return registered && registered.version <= this.version
      ? registered
      : this.#replacedVehicles.get(vehicleId);
  }
}
