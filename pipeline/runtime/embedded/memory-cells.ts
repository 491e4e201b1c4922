import { Refusal } from '../../../schemas/refusal.ts';
import { SortedIds } from '../../collections/sorted-ids.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import { type Area, areaContains, boxAround, isCircle } from '../../geo/box.ts';
import { PointTree } from '../../geo/point-tree.ts';
import { type NearQuery, type Ranked, Ranking } from '../../geo/ranking.ts';
import type { Accept, Cells, ListQuery } from '../../ports/cells.ts';
import {
  firstById,
  isPlaced,
  type LastPosition,
  lastPositionOf,
  shortlistLimit,
} from '../../vehicles/last-position.ts';
import { VehicleTable } from '../../vehicles/vehicle-table.ts';
import { SlotView } from './slot-view.ts';

/** A search by cell cannot pause, since vehicles would change cells under it. Past this many, it goes row by row. */
const MAX_VEHICLES_BY_CELL = 50_000;
const IDS_PER_STEP = 1024;

/**
 * Searches the geofence worker's table. A position only changes its vehicle's row. The cells and the order of ids
 * catch up when a search needs them, so a vehicle that reports ten times between searches is filed once.
 */
export class MemoryCells implements Cells {
  #table = new VehicleTable();
  #tree = new PointTree();
  #view = new SlotView(this.#table);
  #sortedIds: SortedIds | undefined;

  searchIn(table: VehicleTable): void {
    [this.#table, this.#tree, this.#view] = [table, new PointTree(), new SlotView(table)];
    this.#sortedIds = undefined;
    table.onListingChange = (vehicleId) => this.#sortedIds?.touch(vehicleId);
  }

  async lastPositions(
    vehicleIds: readonly string[],
    withHidden = false,
  ): Promise<(LastPosition | undefined)[]> {
    return vehicleIds.map((vehicleId) => {
      const slot = this.#table.slotOf(vehicleId);
      return slot === undefined ? undefined : lastPositionOf(this.#table.load(slot), withHidden);
    });
  }

  async count(): Promise<number> {
    return this.#table.listedCount;
  }

  async nearest(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]> {
    while (!this.#fileSome()) await this.#fileAll();
    return this.#nearestByCell(query, accept) ?? this.#nearestByRow(query, accept);
  }

  async list({ area, afterId, limit }: ListQuery, accept: Accept): Promise<LastPosition[]> {
    if (area) {
      while (!this.#fileSome()) await this.#fileAll();
      const slots = this.#slotsAround(area, shortlistLimit(this.#table.listedCount, limit));
      const matches = slots
        ?.filter((slot) => this.#passes(slot, area, accept))
        .map((slot) => this.#copy(slot));
      if (matches) return firstById(matches, afterId, limit);
    }
    const sortedIds =
      this.#sortedIds ??
      new SortedIds(this.#table.ids, (vehicleId) => this.#listedSlotOf(vehicleId) !== undefined);
    this.#sortedIds = sortedIds;
    const found: LastPosition[] = [];
    const pacer = new Pacer();
    for (let lastId = afterId; ; ) {
      const ids = await sortedIds.after(lastId, IDS_PER_STEP);
      for (const vehicleId of ids) {
        const slot = this.#listedSlotOf(vehicleId);
        if (slot === undefined || !this.#passes(slot, area, accept)) continue;
        if (found.push(this.#copy(slot)) === limit) return found;
      }
      if (ids.length < IDS_PER_STEP) return found;
      lastId = ids.at(-1);
      if (pacer.isDue(ids.length)) await pacer.pause();
    }
  }

  async within(area: Area, limit: number, accept: Accept): Promise<LastPosition[]> {
    while (!this.#fileSome()) await this.#fileAll();
    const around = this.#slotsAround(area, MAX_VEHICLES_BY_CELL);
    const found: LastPosition[] = [];
    await this.#eachSlot(around && Int32Array.from(around).sort(), (slot) => {
      if (this.#passes(slot, area, accept)) found.push(this.#copy(slot));
      return found.length < limit;
    });
    return found;
  }

  #nearestByCell(query: NearQuery, accept: Accept): Ranked<LastPosition>[] | undefined {
    const view = this.#view;
    const ranking = new Ranking<number>(query, query.radiusMeters, query.limit, query.after);
    const visit = (slots: readonly number[]): void => {
      for (const slot of slots)
        if (accept(view.of(slot))) ranking.offer(view.latitude, view.longitude, view.vehicleId, slot);
    };
    if (!this.#tree.walkOutward(ranking, visit, MAX_VEHICLES_BY_CELL)) return undefined;
    return ranking.best.map(({ distanceMeters, id, item }) => ({
      distanceMeters,
      id,
      item: this.#copy(item),
    }));
  }

  async #nearestByRow(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]> {
    const ranking = new Ranking<LastPosition>(query, query.radiusMeters, query.limit, query.after);
    await this.#eachSlot(undefined, (slot) => {
      const vehicle = this.#view.of(slot);
      const { latitude, longitude } = vehicle;
      if (ranking.mayTake(latitude, longitude) && accept(vehicle))
        ranking.offer(latitude, longitude, vehicle.vehicleId, this.#copy(slot));
      return true;
    });
    return ranking.best;
  }

  /** Visits the given slots, or else all that have a place, for as long as `visit` returns true. */
  async #eachSlot(slots: Int32Array | undefined, visit: (slot: number) => boolean): Promise<void> {
    const table = this.#table;
    const pacer = new Pacer();
    for (let index = 0; index < (slots ?? table.ids).length; index++) {
      const slot = slots ? slots[index] : index;
      if (isPlaced(this.#view.of(slot)) && !visit(slot)) return;
      if (!pacer.isDue()) continue;
      await pacer.pause();
      // The worker loads its table again after a commit has failed, and slots then mean other vehicles.
      if (table !== this.#table)
        throw new Refusal('unavailable', 'The vehicles are being loaded. Try again shortly.');
    }
  }

  #listedSlotOf(vehicleId: string): number | undefined {
    const slot = this.#table.slotOf(vehicleId);
    return slot !== undefined && this.#table.isListed(slot) ? slot : undefined;
  }

  #copy(slot: number): LastPosition {
    return lastPositionOf(this.#table.load(slot)) as LastPosition;
  }

  #slotsAround(area: Area, limit: number): number[] | undefined {
    return this.#tree.around(isCircle(area) ? boxAround(area) : area, limit);
  }

  #passes(slot: number, area: Area | undefined, accept: Accept): boolean {
    const vehicle = this.#view.of(slot);
    const isInArea = !area || (isPlaced(vehicle) && areaContains(area, vehicle.latitude, vehicle.longitude));
    return isInArea && accept(vehicle);
  }

  /** True if the cells are now up to date, which lasts only until the next `await`. */
  #fileSome(count = IDS_PER_STEP): boolean {
    const table = this.#table;
    for (let left = Math.min(count, table.movedCount); left > 0; left--) {
      const slot = table.takeMovedSlot();
      const vehicle = this.#view.of(slot);
      if (isPlaced(vehicle)) this.#tree.file(slot, vehicle.latitude, vehicle.longitude);
      else this.#tree.remove(slot);
    }
    return table.movedCount === 0;
  }

  /** Each slice also files whatever moved during the pause before it, so ingest cannot outrun this. */
  async #fileAll(): Promise<void> {
    const pacer = new Pacer();
    while (!this.#fileSome()) {
      if (!pacer.isDue(IDS_PER_STEP)) continue;
      const backlog = this.#table.movedCount;
      await pacer.pause();
      this.#fileSome(this.#table.movedCount - backlog + IDS_PER_STEP);
    }
  }
}
