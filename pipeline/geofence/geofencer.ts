import type { Catalogue, Edit } from '../fences/catalogue.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { boxContains } from '../geo/box.ts';
import type { PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import type { Tick } from '../stream/signals.ts';
import { Alerts } from './alerts.ts';
import { type Arrival, arrivalOf, moveTo } from './arrival.ts';
import { ByVehicle } from './by-vehicle.ts';
import { Fleet } from './fleet.ts';
import { Judge } from './judge.ts';
import { recheck } from './recheck.ts';
import type { Vehicle } from './stay.ts';
import { isWorthKeeping } from './stay-steps.ts';
import { fireAtTick, nextDueAtMs } from './timers.ts';
import { Uptime } from './uptime.ts';

/** Past this many, looking each vehicle up in the index is quicker than testing it against each edit. */
const MAX_EDITS_TO_SCAN = 16;

/** The engine for one set of vehicles: positions, ticks and edits go in, and alerts come out. */
export class Geofencer {
  readonly alerts = new Alerts();
  readonly fleet = new Fleet();
  readonly uptime = new Uptime();
  /** The version of the catalogue that every vehicle has been checked against. */
  checkedVersion = -1;
  readonly #catalogue: Catalogue;
  readonly #judge: Judge;
  readonly #byVehicle = new ByVehicle(this.fleet);

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
    this.#judge = new Judge(catalogue, this.alerts, this.uptime);
  }

  /** Also marks the position with its owner and whether it is late. Edits must have been applied first. */
  take(
    position: PositionRow,
    slot = this.fleet.slotOf(position.vehicleId) ?? this.fleet.add(position.vehicleId),
  ): Arrival {
    if (position.signOfLife) return 'repeat';
    const vehicle = this.fleet.load(slot);
    const arrival = arrivalOf(vehicle, position);
    position.profile = this.#catalogue.profileOf(position.vehicleId);
    position.late = arrival === 'late';
    if (arrival !== 'new') return arrival;
    vehicle.profile = position.profile;
    this.#judge.judge(vehicle, position);
    moveTo(vehicle, position);
    this.fleet.save(slot, vehicle, this.#dueAtMs(vehicle));
    return arrival;
  }

  /** Takes the blocks' positions a vehicle at a time, and passes on those that are no repeats. */
  takeAll(blocks: readonly PositionBlock[], keep: (position: PositionRow) => void): void {
    this.#byVehicle.forEach(blocks, (position, slot) => {
      if (this.take(position, slot) !== 'repeat') keep(position);
    });
  }

  tick(tick: Tick): void {
    if (!this.uptime.observe(tick) || !this.#catalogue.hasTimers) return;
    for (const slot of this.fleet.slotsDueBy(tick.timeMs)) {
      const vehicle = this.fleet.load(slot);
      vehicle.profile = this.#catalogue.profileOf(vehicle.id);
      for (const stay of vehicle.stays ?? [])
        fireAtTick(this.alerts, this.uptime, vehicle, stay, tick.timeMs);
      const kept = vehicle.stays?.filter((stay) => isWorthKeeping(stay, vehicle));
      vehicle.stays = kept?.length ? kept : undefined;
      this.fleet.save(slot, vehicle, this.#dueAtMs(vehicle));
    }
  }

  /** Checks the fences and vehicles edited since the last call against last known positions. */
  applyEdits(): void {
    if (this.checkedVersion === this.#catalogue.version) return;
    const edits = this.#catalogue.editsSince(this.checkedVersion);
    this.#recheck(edits ? this.#slotsAffectedBy(edits) : this.fleet.slotsWhere(() => true));
  }

  /** After a restore, finds the fences of saved stays again, whatever has become of them. */
  resume(): void {
    const isCurrent = this.checkedVersion === this.#catalogue.version;
    this.#recheck(this.fleet.slotsWhere((_latitude, _longitude, stays) => !isCurrent || stays !== undefined));
  }

  #recheck(slots: Iterable<number>): void {
    const { fleet } = this;
    for (const slot of slots) {
      const vehicle = fleet.load(slot);
      const hadStays = vehicle.stays !== undefined;
      const { owner } = this.#catalogue.profileOf(vehicle.id);
      vehicle.profile = {
        owner: hadStays ? fleet.owners.values[fleet.ownerNumberAt(slot)] : owner,
        tags: [],
      };
      recheck(this.#catalogue, this.alerts, vehicle, this.checkedVersion);
      if (hadStays || vehicle.stays) fleet.save(slot, vehicle, this.#dueAtMs(vehicle));
    }
    this.checkedVersion = this.#catalogue.version;
  }

  #slotsAffectedBy(edits: Edit[]): Set<number> {
    const fences = edits.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    const named = [
      ...edits.flatMap((edit) => edit.vehicleId ?? []),
      ...fences.flatMap((fence) => fence.definition.vehicles ?? []),
    ];
    const broad = fences.filter(({ definition }) => definition.tags || !definition.vehicles);
    return new Set([...named.flatMap((id) => this.fleet.slotOf(id) ?? []), ...this.#slotsNear(broad)]);
  }

  #slotsNear(fences: LiveFence[]): number[] {
    if (fences.length === 0) return [];
    if (fences.length > MAX_EDITS_TO_SCAN || fences.some((fence) => fence.rule === 'keep-in')) {
      return this.fleet.slotsWhere(() => true);
    }
    const boxes = fences.map((fence) => fence.shape.box);
    return this.fleet.slotsWhere(
      (latitude, longitude, stays) =>
        boxes.some((box) => boxContains(box, latitude, longitude)) ||
        stays?.some((stay) => fences.includes(stay.fence as LiveFence)) === true,
    );
  }

  #dueAtMs(vehicle: Vehicle<LiveFence>): number {
    let dueAtMs = Number.POSITIVE_INFINITY;
    if (!vehicle.stays || !this.#catalogue.hasTimers) return dueAtMs;
    for (const stay of vehicle.stays) {
      if (!stay.fence.isPlain) dueAtMs = Math.min(dueAtMs, nextDueAtMs(this.uptime, vehicle, stay));
    }
    return dueAtMs;
  }
}
