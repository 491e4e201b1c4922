import type { Catalogue } from '../../fences/catalogue.ts';
import type { Geofencer, Observer } from '../../geofence/geofencer.ts';
import type { OutgoingRecord } from '../../ports/log.ts';
import { MAX_BLOCK_ROWS, PositionRecords } from '../../stream/blocks/partitioning.ts';
import { PositionRow } from '../../stream/blocks/position-block.ts';
import type { PackedMessage } from '../../stream/messages.ts';
import { packEdits } from '../../stream/signals.ts';
import type { Vehicle } from '../../vehicles/vehicle.ts';
import { AroundScopes, aroundFencesAt, namedIn, namesAll } from './around-scopes.ts';
import { copyFix } from './copy-fix.ts';

const [FIRST_TOLD, TOLD_AGAIN] = [1, 2];

/**
 * What one partition of `geofence` tells the `around` stage. With no `around` fence, that is only erasures and expiries.
 *
 * Each row is a vehicle's last position, with its profile and all of its attributes. `stray` marks a jump that is yet
 * to be decided. A second revision tells a position again: it proved real, or the vehicle or its fences were edited.
 */
export class AroundFeed implements Observer {
  readonly #catalogue: Catalogue;
  readonly #geofencer: Geofencer;
  readonly #partition: number;
  readonly #row = new PositionRow();
  readonly #rows = new PositionRecords('nearby', 0, MAX_BLOCK_ROWS / 16);
  #scopes: AroundScopes | undefined;
  #records: OutgoingRecord[] = [];

  constructor(catalogue: Catalogue, geofencer: Geofencer, partition: number) {
    this.#catalogue = catalogue;
    this.#geofencer = geofencer;
    this.#partition = partition;
    geofencer.observer = this;
  }

  /** Whether there is an `around` fence. The stage then needs every tick, to know how far each partition has come. */
  get isActive(): boolean {
    this.#scopes ??= new AroundScopes(aroundFencesAt(this.#catalogue, this.#geofencer.version));
    return this.#scopes.fences.length > 0;
  }

  moved(vehicle: Vehicle): void {
    if (this.#concerns(vehicle)) this.#add(vehicle, FIRST_TOLD);
  }

  confirmed(vehicle: Vehicle): void {
    if (this.#concerns(vehicle)) this.#add(vehicle, TOLD_AGAIN);
  }

  heard(vehicle: Vehicle): void {
    if (vehicle.attributes && this.#concerns(vehicle)) this.#add(vehicle, TOLD_AGAIN);
  }

  edited(sinceVersion: number): void {
    const { vehicles, view, version } = this.#geofencer;
    this.#finishRows(sinceVersion);
    const edits = this.#catalogue.editsBetween(sinceVersion, version);
    const isFenceEdit = edits?.some(
      ({ before, after }) => before?.kind === 'around' || after?.kind === 'around',
    );
    if (isFenceEdit !== false) this.#scopes = undefined;
    if (!this.isActive && isFenceEdit === false) return;
    this.#send(packEdits({ catalogueVersion: version }));
    if (!this.isActive) return;

    const drawn = this.#scopes?.fences.filter((fence) => fence.version > sinceVersion) ?? [];
    const reassigned = new Set(edits?.flatMap(({ vehicleId }) => vehicleId ?? []));
    const named = new Set([...reassigned, ...drawn.flatMap((fence) => [...namedIn(fence)])]);
    const slots =
      edits && drawn.every(namesAll)
        ? [...named].flatMap((vehicleId) => vehicles.slotOf(vehicleId) ?? [])
        : vehicles.slotsWhere(() => true);
    for (const slot of slots) {
      const id = vehicles.ids[slot];
      // One that no fence concerns any more may have pairs to close.
      if (!edits || reassigned.has(id) || this.#concerns({ id, profile: view.profileOf(id) }))
        this.#add(this.#geofencer.load(slot), TOLD_AGAIN);
    }
  }

  /** Passes on a signal, once the geofencer has taken it. */
  forward({ kind, value }: PackedMessage): void {
    // Alerts outlive their fences, so an erasure always matters.
    if (kind === 'erasure' || ((kind === 'tick' || kind === 'expiry') && this.isActive)) this.#send(value);
  }

  /** All that there is to tell since the last call. */
  take(): OutgoingRecord[] {
    this.#finishRows();
    return this.#records.splice(0);
  }

  #concerns({ id, profile }: Pick<Vehicle, 'id' | 'profile'>): boolean {
    return this.isActive && this.#scopes?.has(id, profile) === true;
  }

  #add(vehicle: Vehicle, revision: number): void {
    if (!vehicle.isPlaced) return;
    const row = this.#row;
    row.vehicleId = vehicle.id;
    row.profile = vehicle.profile;
    row.attributes = vehicle.attributes?.values ? vehicle.attributes.text : '';
    copyFix(row, vehicle);
    row.stray = vehicle.jumpedFrom !== undefined;
    row.revision = revision;
    row.source = vehicle.source;
    this.#rows.add(row);
  }

  #send(value: Uint8Array): void {
    this.#finishRows();
    this.#records.push({
      topic: 'nearby',
      partition: 0,
      key: this.#keyAt(this.#geofencer.version),
      value,
      weight: 0,
    });
  }

  #finishRows(version = this.#geofencer.version): void {
    for (const record of this.#rows.take()) this.#records.push({ ...record, key: this.#keyAt(version) });
  }

  #keyAt(version: number): string {
    return `${this.#partition} ${version}`;
  }
}

/** Which partition sent a record, and by which version of the catalogue it was judging. */
export function readSender(key: string | null): { partition: number; version: number } {
  const [partition, version] = (key ?? '').split(' ').map(Number);
  return { partition, version };
}
