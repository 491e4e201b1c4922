import type { StoredKey } from '../../schemas/key.ts';
import { NO_PROFILE, type Profile } from '../../schemas/records/profile.ts';
import type { Registration } from '../../schemas/vehicle.ts';
import { IdMap } from '../collections/id-map.ts';
import type { CatalogueEntry } from './catalogue-records.ts';
import type { CatalogueView } from './catalogue-view.ts';
import { FenceScopes } from './fence-scopes.ts';
import { isFleetWide, LiveFence } from './live-fence.ts';
import { type Registered, VehicleRegister } from './vehicle-register.ts';

/** An edit that may open or close visits. A fence's has its version before, after, or both. */
export interface Edit {
  version: number;
  before?: LiveFence;
  after?: LiveFence;
  vehicleId?: string;
}

/** What an edit replaced or deleted. */
export interface Replacement {
  /** The edit's, and when it was made. */
  version: number;
  timeMs: number;
  fence?: LiveFence;
  vehicle?: Registered;
}

const REMEMBERED_EDITS = 4096;
/** Replacements are kept for this long however many they are, so that a large import does not outrun the workers. */
const REPLACEMENTS_KEPT_MS = 10 * 60_000;

/** Every fence, registration and key, in memory. Its versions are offsets in the catalogue topic. */
export class Catalogue implements CatalogueView {
  readonly scopes = new FenceScopes();
  /** That of the last edit to a fence or vehicle. */
  version = -1;
  /** The latest version that this process has marked in every partition of positions. */
  markedVersion = Number.NEGATIVE_INFINITY;
  /** A worker may have to judge positions by this version, so what was replaced after it is never forgotten. */
  oldestNeededVersion = Number.POSITIVE_INFINITY;
  readonly #fences = new Map<string, IdMap<LiveFence>>();
  readonly #aroundFences = new Set<LiveFence>();
  readonly #fleetWideFences = new Set<LiveFence>();
  readonly #vehicles = new VehicleRegister();
  readonly #keys = new Map<string, StoredKey>();
  readonly #keysByHash = new Map<string, StoredKey>();
  readonly #kafkaOwners = new Map<string, string>();
  readonly #listeners = new Set<(edit: Edit) => void>();
  readonly #fencesWith = { timers: 0, crossings: 0, destinations: 0 };
  #edits: Edit[] = [];
  #editsForgottenThrough = -1;
  #replacements: Replacement[] = [];
  #replacementsForgottenThrough = -1;

  apply(entry: CatalogueEntry, version: number, timeMs = 0): void {
    const fence = entry.kind === 'fence' ? this.fence(entry.owner, entry.id) : undefined;
    const vehicle = entry.kind === 'vehicle' ? this.registered(entry.id) : undefined;
    if (fence ?? vehicle) this.#replacements.push({ version, timeMs, fence, vehicle });
    if (entry.kind === 'fence') this.#setFence(entry, version);
    else if (entry.kind === 'vehicle') this.#setVehicle(entry.id, entry.value, version);
    else if (entry.kind === 'key') this.#setKey(entry.id, entry.value);
    else if (entry.value === undefined) this.#kafkaOwners.delete(entry.id);
    else this.#kafkaOwners.set(entry.id, entry.value);
  }

  /** Undefined if there were too many to remember. */
  editsBetween(afterVersion: number, throughVersion: number): Edit[] | undefined {
    if (afterVersion < this.#editsForgottenThrough) return undefined;
    return laterThan(this.#edits, afterVersion).filter(({ version }) => version <= throughVersion);
  }

  /** Undefined if some of them have been forgotten. */
  replacementsSince(version: number): Replacement[] | undefined {
    return version < this.#replacementsForgottenThrough ? undefined : laterThan(this.#replacements, version);
  }

  /** Call it often. It keeps the latest few thousand, and all of the last minutes. */
  forgetOldReplacements(nowMs: number): void {
    const isOld = ({ timeMs, version }: Replacement): boolean =>
      timeMs < nowMs - REPLACEMENTS_KEPT_MS && version <= this.oldestNeededVersion;
    const all = this.#replacements;
    if (all.length <= 2 * REMEMBERED_EDITS || !isOld(all[REMEMBERED_EDITS])) return;
    const count = Math.min(all.findLastIndex(isOld) + 1, all.length - REMEMBERED_EDITS);
    this.#replacementsForgottenThrough = all[count - 1].version;
    this.#replacements = all.slice(count);
  }

  /** Calls the listener after each edit, until the returned function is called. */
  onChange(listener: (edit: Edit) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  fence(owner: string, id: string): LiveFence | undefined {
    return this.#fences.get(owner)?.get(id);
  }

  /** Every owner's, unless one is named. */
  *fences(owner?: string): Generator<LiveFence> {
    for (const owned of this.#fenceMaps(owner)) yield* owned.values();
  }

  fencesWithId(id: string): LiveFence[] {
    return this.#fenceMaps(undefined).flatMap((owned) => owned.get(id) ?? []);
  }

  fenceCount(owner?: string): number {
    return this.#fenceMaps(owner).reduce((sum, owned) => sum + owned.size, 0);
  }

  /** These are in no scope, since where they are depends on other vehicles. */
  get aroundFences(): ReadonlySet<LiveFence> {
    return this.#aroundFences;
  }

  get fleetWideFences(): ReadonlySet<LiveFence> {
    return this.#fleetWideFences;
  }

  get hasTimers(): boolean {
    return this.#fencesWith.timers > 0;
  }

  get hasCrossings(): boolean {
    return this.#fencesWith.crossings > 0;
  }

  get hasDestinations(): boolean {
    return this.#fencesWith.destinations > 0;
  }

  get hasOwners(): boolean {
    return this.#vehicles.hasOwners;
  }

  kafkaOwnerOf(recordKey: string): string | undefined {
    return this.#kafkaOwners.get(recordKey);
  }

  registered(vehicleId: string): Registered | undefined {
    return this.#vehicles.get(vehicleId);
  }

  registration(vehicleId: string): Registration | undefined {
    return this.#vehicles.get(vehicleId)?.registration;
  }

  registrationVersion(vehicleId: string): number {
    return this.#vehicles.get(vehicleId)?.version ?? -1;
  }

  profileOf(vehicleId: string): Profile {
    return this.#vehicles.get(vehicleId)?.profile ?? NO_PROFILE;
  }

  registeredVehicles(): IterableIterator<string> {
    return this.#vehicles.ids();
  }

  vehiclesOf(owner: string): ReadonlySet<string> {
    return this.#vehicles.ownedBy(owner);
  }

  get retiredVehicles(): ReadonlySet<string> {
    return this.#vehicles.retired;
  }

  keys(): StoredKey[] {
    return [...this.#keys.values()];
  }

  keyWithHash(hash: string): StoredKey | undefined {
    return this.#keysByHash.get(hash);
  }

  #fenceMaps(owner: string | undefined): IdMap<LiveFence>[] {
    return owner === undefined ? [...this.#fences.values()] : [this.#fences.get(owner) ?? new IdMap()];
  }

  #setFence({ owner, id, value, text, times }: CatalogueEntry & { kind: 'fence' }, version: number): void {
    const owned = this.#fences.get(owner) ?? new IdMap<LiveFence>();
    const before = owned.get(id);
    if (before) {
      this.scopes.remove(before);
      this.#tally(before, -1);
      owned.delete(id);
    }
    const after = value && new LiveFence(value, version, text, times);
    if (after) {
      this.scopes.add(after);
      this.#tally(after, 1);
      owned.set(after.id, after);
    }
    if (owned.size > 0) this.#fences.set(owner, owned);
    else this.#fences.delete(owner);
    this.#remember({ version, before, after });
  }

  #tally(fence: LiveFence, step: 1 | -1): void {
    const change = step > 0 ? 'add' : 'delete';
    if (isFleetWide(fence.definition)) this.#fleetWideFences[change](fence);
    if (fence.kind === 'around') this.#aroundFences[change](fence);
    else if (fence.hasTimers) this.#fencesWith.timers += step;
    if (fence.hasHopRules) this.#fencesWith.crossings += step;
    if (fence.definition.notify?.length) this.#fencesWith.destinations += step;
  }

  #setVehicle(vehicleId: string, registration: Registration | undefined, version: number): void {
    if (registration) this.#vehicles.set(registration, version);
    else this.#vehicles.delete(vehicleId);
    this.#remember({ version, vehicleId });
  }

  #setKey(id: string, key: StoredKey | undefined): void {
    this.#keysByHash.delete(this.#keys.get(id)?.hash ?? '');
    this.#keys.delete(id);
    if (!key) return;
    this.#keys.set(id, key);
    this.#keysByHash.set(key.hash, key);
  }

  #remember(edit: Edit): void {
    this.version = edit.version;
    if (this.#edits.push(edit) > 2 * REMEMBERED_EDITS) {
      this.#editsForgottenThrough = this.#edits[REMEMBERED_EDITS - 1].version;
      this.#edits = this.#edits.slice(REMEMBERED_EDITS);
    }
    for (const listener of this.#listeners) listener(edit);
  }
}

function laterThan<Item extends { version: number }>(items: readonly Item[], version: number): Item[] {
  return items.slice(items.findLastIndex((item) => item.version <= version) + 1);
}
