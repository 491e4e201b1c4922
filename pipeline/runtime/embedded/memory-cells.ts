import type { Position } from '../../../schemas/position.ts';
import { SortedIds } from '../../collections/sorted-ids.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import { type Area, areaContains, boxAround, isCircle } from '../../geo/box.ts';
import { PointTree } from '../../geo/point-tree.ts';
import { type NearQuery, type Ranked, Ranking } from '../../geo/ranking.ts';
import type { Accept, Cells, ListQuery } from '../../ports/cells.ts';
import type { PositionBlock } from '../../stream/blocks/position-block.ts';
import type { Entries } from '../../stream/entries.ts';
import {
  firstById,
  type LastPosition,
  shortlistLimit,
  showLastPosition,
} from '../../vehicles/last-position.ts';
import { VehicleTable } from './memory-cells/table.ts';
import { SlotView } from './memory-cells/view.ts';

/** A search by cell cannot pause, since vehicles would change cells under it. Past this, it goes by slot. */
const MAX_VEHICLES_BY_CELL = 50_000;
const IDS_PER_STEP = 1024;

/**
 * Live positions in memory. A position only overwrites its vehicle's row: the cells and the order of ids
 * catch up when a search needs them, so a vehicle that reports ten times between searches is filed once.
 */
export class MemoryCells implements Cells {
  readonly #table = new VehicleTable((vehicleId) => this.#sortedIds?.touch(vehicleId));
  readonly #tree = new PointTree();
  readonly #view = new SlotView(this.#table);
  #sortedIds: SortedIds | undefined;

  restore(entries: Entries): void {
    this.#table.restore(entries);
  }

  /** The vehicles changed or removed since the last call. */
  takeChanges(): Iterable<Entries> {
    return this.#table.takeChanges();
  }

  async place(blocks: readonly PositionBlock[]): Promise<void> {
    for (const block of blocks) this.#table.place(block);
  }

  async remove(vehicleId: string): Promise<void> {
    this.#table.remove(vehicleId);
    this.#sortedIds?.touch(vehicleId);
  }

  async get(vehicleIds: readonly string[]): Promise<(Position | undefined)[]> {
    return (await this.lastPositions(vehicleIds)).map(
      (lastPosition) => lastPosition && showLastPosition(lastPosition),
    );
  }

  async lastPositions(vehicleIds: readonly string[]): Promise<(LastPosition | undefined)[]> {
    return vehicleIds.map((vehicleId) => {
      const slot = this.#table.slots.find(vehicleId);
      return slot === undefined ? undefined : this.#table.lastPosition(slot);
    });
  }

  async count(): Promise<number> {
    return this.#table.slots.size;
  }

  async nearest(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]> {
    while (!this.#fileSome()) await this.#fileAll();
    return this.#nearestByCell(query, accept) ?? this.#nearestBySlot(query, accept);
  }

  async list({ area, afterId, limit }: ListQuery, accept: Accept): Promise<LastPosition[]> {
    const table = this.#table;
    if (area) {
      while (!this.#fileSome()) await this.#fileAll();
      const slots = this.#slotsAround(area, shortlistLimit(table.slots.size, limit));
      const matches = slots?.filter((slot) => this.#passes(slot, area, accept));
      if (matches)
        return firstById(
          matches.map((slot) => table.lastPosition(slot)),
          afterId,
          limit,
        );
    }
    this.#sortedIds ??= new SortedIds(
      table.ids.filter((id) => id !== ''),
      (vehicleId) => table.slots.find(vehicleId) !== undefined,
    );
    const found: LastPosition[] = [];
    const pacer = new Pacer();
    for (let lastId = afterId; ; ) {
      const ids = await this.#sortedIds.after(lastId, IDS_PER_STEP);
      for (const vehicleId of ids) {
        const slot = table.slots.find(vehicleId);
        if (slot === undefined || !this.#passes(slot, area, accept)) continue;
        if (found.push(table.lastPosition(slot)) === limit) return found;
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
      if (this.#passes(slot, area, accept)) found.push(this.#table.lastPosition(slot));
      return found.length < limit;
    });
    return found;
  }

  #nearestByCell(query: NearQuery, accept: Accept): Ranked<LastPosition>[] | undefined {
    const table = this.#table;
    const ranking = new Ranking<number>(query, query.radiusMeters, query.limit, query.after);
    const visit = (slots: readonly number[]): void => {
      table.warmAttributes(slots);
      const accepted = slots.filter((slot) => accept(this.#view.of(slot)));
      table.warmRows(accepted);
      for (const slot of accepted)
        ranking.offer(table.latitude(slot), table.longitude(slot), table.ids[slot], slot);
    };
    if (!this.#tree.walkOutward(ranking, visit, MAX_VEHICLES_BY_CELL)) return undefined;
    return ranking.best.map(({ distanceMeters, id, item }) => ({
      distanceMeters,
      id,
      item: table.lastPosition(item),
    }));
  }

  async #nearestBySlot(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]> {
    const table = this.#table;
    const ranking = new Ranking<LastPosition>(query, query.radiusMeters, query.limit, query.after);
    await this.#eachSlot(undefined, (slot) => {
      const latitude = table.latitude(slot);
      const longitude = table.longitude(slot);
      if (ranking.mayTake(latitude, longitude) && accept(this.#view.of(slot))) {
        ranking.offer(latitude, longitude, table.ids[slot], table.lastPosition(slot));
      }
      return true;
    });
    return ranking.best;
  }

  /** Visits the given slots, or else all, for as long as `visit` returns true. */
  async #eachSlot(slots: Int32Array | undefined, visit: (slot: number) => boolean): Promise<void> {
    const { ids } = this.#table;
    const pacer = new Pacer();
    for (let index = 0; index < (slots ?? ids).length; index++) {
      const slot = slots ? slots[index] : index;
      if (ids[slot] !== '' && !visit(slot)) return;
      if (pacer.isDue()) await pacer.pause();
    }
  }

  #slotsAround(area: Area, limit: number): number[] | undefined {
    return this.#tree.around(isCircle(area) ? boxAround(area) : area, limit);
  }

  #passes(slot: number, area: Area | undefined, accept: Accept): boolean {
    const vehicle = this.#view.of(slot);
    return (!area || areaContains(area, vehicle.latitude, vehicle.longitude)) && accept(vehicle);
  }

  /** True if the cells are now up to date, which lasts only until the next `await`. */
  #fileSome(count = IDS_PER_STEP): boolean {
    const table = this.#table;
    for (let left = Math.min(count, table.movedCount); left > 0; left--) {
      const slot = table.takeMoved();
      if (table.ids[slot] === '') this.#tree.remove(slot);
      else this.#tree.file(slot, table.latitude(slot), table.longitude(slot));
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
