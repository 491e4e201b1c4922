import type { Redis } from 'ioredis';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import { type Area, areaContains, boxAround } from '../../geo/box.ts';
import { distanceMeters } from '../../geo/distance.ts';
import { quadKeys } from '../../geo/quad.ts';
import { type NearQuery, type Ranked, Ranking } from '../../geo/ranking.ts';
import type { Accept, Cells, ListQuery } from '../../ports/cells.ts';
import { firstById, isPlaced, type LastPosition, shortlistLimit } from '../../vehicles/last-position.ts';
import { readLastPosition } from '../../vehicles/vehicle-row.ts';
import { boxOf, MAX_LONGITUDE, POLAR_LATITUDE, scoreRanges } from './redis-cells/geohash.ts';
import { offerAll, rankByCells } from './redis-cells/nearest.ts';
import { CELL_SCRIPTS, type VehicleKeys, vehicleKeys } from './redis-cells/scripts.ts';
import { type Argument, defineScripts, type RunScript } from './redis-scripts.ts';

const MAX_IDS_PER_TRIP = 4096;
/** GEOSEARCH looks at every vehicle in nine cells as wide as its radius, and is unsure near the poles. */
const GEOSEARCH_LIMITS = { firstMeters: 100, lastMeters: 25_600, latitude: 80, vehicles: 2048 };
/** Redis measures on a sphere, and between the middles of its finest cells. These cover the error of each. */
const SPHERE_ERROR = { share: 0.01, meters: 1 };
/** How much a shortlist grows when too few of its vehicles pass, and how much more area is searched than should hold it. */
const GROWTH = { least: 2, most: 8, spareArea: 1.3 };

/** Searches the vehicles' rows in Redis. Redis shortlists them by geohash, and the exact test is made here. */
export class RedisCells implements Cells {
  readonly #redis: Redis;
  readonly #keys: VehicleKeys;
  readonly #run: RunScript<keyof typeof CELL_SCRIPTS>;

  constructor(redis: Redis, settings: ClusterSettings) {
    this.#redis = redis;
    this.#keys = vehicleKeys(settings);
    this.#run = defineScripts(redis, CELL_SCRIPTS);
  }

  async lastPositions(
    vehicleIds: readonly string[],
    withHidden = false,
  ): Promise<(LastPosition | undefined)[]> {
    const found: (LastPosition | undefined)[] = [];
    for (let start = 0; start < vehicleIds.length; start += MAX_IDS_PER_TRIP) {
      const ids = vehicleIds.slice(start, start + MAX_IDS_PER_TRIP);
      const rows = await this.#redis.hmgetBuffer(this.#keys[0], ...ids);
      found.push(
        ...rows.map((row, index) => (row ? readLastPosition(ids[index], row, withHidden) : undefined)),
      );
    }
    return found;
  }

  count(): Promise<number> {
    return this.#redis.zcard(this.#keys[3]);
  }

  async nearest(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]> {
    const near = await this.#nearestByRadius(query, accept);
    if (near) return near;
    const ranking = new Ranking<LastPosition>(query, query.radiusMeters, query.limit, query.after);
    await rankByCells(ranking, query, accept, async (toRead, toCount) => {
      const ranges = [...toRead, ...toCount].map(quadKeys).flatMap(({ from, to }) => [from, to]);
      const [counts, reply = []] = await this.#readCells([toRead.length, Number.MAX_SAFE_INTEGER, ...ranges]);
      return { vehicles: readRows(reply), counts: counts.slice(toRead.length) };
    });
    const { latitude, longitude } = query;
    const radiusMeters = Math.min(ranking.reachMeters, Number.MAX_SAFE_INTEGER);
    await offerAll(ranking, await this.#readPolar(boxAround({ latitude, longitude, radiusMeters })), accept);
    return ranking.best;
  }

  async list({ area, afterId, limit }: ListQuery, accept: Accept): Promise<LastPosition[]> {
    const passes = (vehicle: LastPosition): boolean =>
      (!area || (isPlaced(vehicle) && areaContains(area, vehicle.latitude, vehicle.longitude))) &&
      accept(vehicle);
    const shortlist = area && (await this.#readAround(area, shortlistLimit(await this.count(), limit)));
    if (shortlist) return firstById(shortlist.filter(passes), afterId, limit);
    const found: LastPosition[] = [];
    for (let lastId = afterId ?? '', wanted = limit; ; wanted *= 2) {
      const step = Math.min(wanted, MAX_IDS_PER_TRIP);
      const vehicles = readRows(await this.#run('readIds', this.#keys, [lastId, step]));
      found.push(...vehicles.filter(passes));
      if (found.length >= limit || vehicles.length < step) return found.slice(0, limit);
      lastId = vehicles[vehicles.length - 1].vehicleId;
    }
  }

  within(area: Area, limit: number, accept: Accept): Promise<LastPosition[]> {
    return this.list({ area, limit }, accept);
  }

  /** The usual search, which takes one round trip. Undefined if the matches lie further out than GEOSEARCH goes well. */
  async #nearestByRadius(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[] | undefined> {
    const { latitude, longitude, radiusMeters, limit, after } = query;
    if (after || Math.abs(latitude) > GEOSEARCH_LIMITS.latitude) return undefined;
    const paddedMeters = Math.ceil((radiusMeters + 2 * SPHERE_ERROR.meters) / (1 - SPHERE_ERROR.share));
    const lastMeters = Math.min(paddedMeters, GEOSEARCH_LIMITS.lastMeters);
    const center = [Math.min(longitude, MAX_LONGITUDE), latitude];
    const enough = limit + Math.ceil(limit / 4) + 4;
    let { firstMeters } = GEOSEARCH_LIMITS;
    for (let wanted = enough; wanted <= GEOSEARCH_LIMITS.vehicles; ) {
      const [searchedMeters, reply] = await this.#run<[number, Buffer[]]>('readNearest', this.#keys, [
        ...center,
        firstMeters,
        lastMeters,
        wanted,
      ]);
      const vehicles = readRows(reply);
      const ranking = new Ranking<LastPosition>(query, radiusMeters, limit);
      await offerAll(ranking, vehicles, accept);
      const last = vehicles[wanted - 1];
      const coveredMeters = last
        ? distanceMeters(latitude, longitude, last.latitude, last.longitude)
        : searchedMeters;
      if (ranking.reachMeters <= coveredMeters * (1 - SPHERE_ERROR.share) - SPHERE_ERROR.meters)
        return ranking.best;
      if (!last) break;
      const growth = Math.min(Math.max(enough / ranking.best.length, GROWTH.least), GROWTH.most);
      wanted = Math.ceil(wanted * growth);
      firstMeters = Math.max(firstMeters, coveredMeters * Math.sqrt(growth * GROWTH.spareArea));
    }
    return undefined;
  }

  /** The vehicles in the cells that cover the area; undefined if they are more than `limit`. */
  async #readAround(area: Area, limit: number): Promise<LastPosition[] | undefined> {
    const ranges = scoreRanges(area);
    const [[, reply], polar] = await Promise.all([
      this.#readCells([ranges.length, limit, ...ranges.flatMap(({ from, to }) => [from, to])]),
      this.#readPolar(area),
    ]);
    // A vehicle that has just crossed into the polar set can be in both answers.
    const polarIds = new Set(polar.map(({ vehicleId }) => vehicleId));
    return reply && [...readRows(reply).filter(({ vehicleId }) => !polarIds.has(vehicleId)), ...polar];
  }

  #readCells(args: Argument[]): Promise<[counts: number[], reply?: Buffer[]]> {
    return this.#run('readCells', this.#keys, args);
  }

  async #readPolar(area: Area): Promise<LastPosition[]> {
    const { south, north } = boxOf(area);
    if (south >= -POLAR_LATITUDE && north <= POLAR_LATITUDE) return [];
    return readRows(await this.#run('readPolar', this.#keys, [south, north]));
  }
}

/** Takes ids and rows in turn. */
function readRows(reply: readonly Buffer[]): LastPosition[] {
  const vehicles: LastPosition[] = [];
  for (let at = 0; at < reply.length; at += 2)
    vehicles.push(readLastPosition(reply[at].toString(), reply[at + 1]) as LastPosition);
  return vehicles;
}
