import type { Redis } from 'ioredis';
import type { Position } from '../../../schemas/position.ts';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import { type Area, areaContains } from '../../geo/box.ts';
import { coverRanges } from '../../geo/cover-ranges.ts';
import { quadKeys } from '../../geo/quad.ts';
import type { NearQuery, Ranked } from '../../geo/ranking.ts';
import type { Accept, Cells, ListQuery } from '../../ports/cells.ts';
import type { PositionBlock } from '../../stream/blocks/position-block.ts';
import {
  firstById,
  type LastPosition,
  shortlistLimit,
  showLastPosition,
} from '../../vehicles/last-position.ts';
import { nearestInCells } from './redis-cells/nearest.ts';
import { cellStart, placeArguments, readRecord, readRecords } from './redis-cells/record.ts';
import { CELL_SCRIPTS, type CellCommands } from './redis-cells/scripts.ts';
import { redisKey } from './redis-connection.ts';

const MAX_IDS_PER_TRIP = 4096;

/** Live positions in Redis: a record for each vehicle, and sorted sets of the ids by cell and by name. */
export class RedisCells implements Cells {
  readonly #redis: Redis & CellCommands;
  readonly #keys: [records: string, cells: string, ids: string];

  constructor(redis: Redis, settings: ClusterSettings) {
    const records = redisKey(settings, 'vehicles');
    this.#keys = [records, `${records}:cells`, `${records}:ids`];
    for (const [name, lua] of Object.entries(CELL_SCRIPTS))
      redis.defineCommand(name, { numberOfKeys: 3, lua });
    this.#redis = redis as Redis & CellCommands;
  }

  async place(blocks: readonly PositionBlock[]): Promise<void> {
    await Promise.all(
      placeArguments(blocks).map((positions) => this.#redis.placeVehicles(this.#keys, positions)),
    );
  }

  async remove(vehicleId: string): Promise<void> {
    await this.#redis.removeVehicle(this.#keys, vehicleId);
  }

  async get(vehicleIds: readonly string[]): Promise<(Position | undefined)[]> {
    return (await this.lastPositions(vehicleIds)).map(
      (lastPosition) => lastPosition && showLastPosition(lastPosition),
    );
  }

  async lastPositions(vehicleIds: readonly string[]): Promise<(LastPosition | undefined)[]> {
    const found: (LastPosition | undefined)[] = [];
    for (let start = 0; start < vehicleIds.length; start += MAX_IDS_PER_TRIP) {
      const ids = vehicleIds.slice(start, start + MAX_IDS_PER_TRIP);
      const records = await this.#redis.hmget(this.#keys[0], ...ids);
      found.push(
        ...records.map((record, index) => (record === null ? undefined : readRecord(ids[index], record))),
      );
    }
    return found;
  }

  count(): Promise<number> {
    return this.#redis.hlen(this.#keys[0]);
  }

  nearest(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]> {
    return nearestInCells(query, accept, async (toRead, toCount) => {
      const ranges = [...toRead, ...toCount].map(quadKeys).flatMap(({ from, to }) => [from, to]);
      const [counts, reply = []] = await this.#redis.readCells(
        this.#keys,
        toRead.length,
        Number.MAX_SAFE_INTEGER,
        ranges,
      );
      return { vehicles: readRecords(reply), counts: counts.slice(toRead.length) };
    });
  }

  async list({ area, afterId, limit }: ListQuery, accept: Accept): Promise<LastPosition[]> {
    const passes = (vehicle: LastPosition): boolean =>
      (!area || areaContains(area, vehicle.latitude, vehicle.longitude)) && accept(vehicle);
    const shortlist = area && (await this.#readAround(area, shortlistLimit(await this.count(), limit)));
    if (shortlist) return firstById(shortlist.filter(passes), afterId, limit);

    const found: LastPosition[] = [];
    for (let lastId = afterId ?? '', wanted = limit; ; wanted *= 2) {
      const step = Math.min(wanted, MAX_IDS_PER_TRIP);
      const vehicles = readRecords(await this.#redis.readIds(this.#keys, lastId, step));
      found.push(...vehicles.filter(passes));
      if (found.length >= limit || vehicles.length < step) return found.slice(0, limit);
      lastId = vehicles[vehicles.length - 1].vehicleId;
    }
  }

  within(area: Area, limit: number, accept: Accept): Promise<LastPosition[]> {
    return this.list({ area, limit }, accept);
  }

  /** The vehicles in the cells that cover the area, at one instant; undefined if they are more than `limit`. */
  async #readAround(area: Area, limit: number): Promise<LastPosition[] | undefined> {
    const cover = coverRanges(area);
    // A range may start inside a cell, which the range before it then has read already.
    const ranges = cover.flatMap(({ from, to }, index) => [
      Math.max(cellStart(from), index === 0 ? 0 : cover[index - 1].to + 1),
      to,
    ]);
    const [, reply] = await this.#redis.readCells(this.#keys, cover.length, limit, ranges);
    return reply && readRecords(reply);
  }
}
