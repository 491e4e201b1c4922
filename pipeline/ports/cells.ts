import type { Area } from '../geo/box.ts';
import type { NearQuery, Ranked } from '../geo/ranking.ts';
import type { LastPosition, SearchedVehicle } from '../vehicles/last-position.ts';
import type { VehicleTable } from '../vehicles/vehicle-table.ts';

/**
 * Searches the geofence worker's rows by geohash cell. On a cluster they are in Redis, where the worker's commit puts
 * them. In one process they are the worker's own table.
 */
export interface Cells {
  /** Present in one process. The worker hands over its table each time that it has loaded one. */
  searchIn?(table: VehicleTable): void;
  /** `withHidden` adds the rows that retention has left nothing to show of. Their visits may still be open. */
  lastPositions(vehicleIds: readonly string[], withHidden?: boolean): Promise<(LastPosition | undefined)[]>;
  count(): Promise<number>;
  /** By distance, then id. */
  nearest(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]>;
  /** In the order of `compareIds`, which no movement disturbs. With no area, it includes vehicles with no place. */
  list(query: ListQuery, accept: Accept): Promise<LastPosition[]>;
  /** In whatever order is cheapest. When more than `limit` match, it gives the same ones from call to call. */
  within(area: Area, limit: number, accept: Accept): Promise<LastPosition[]>;
}

/** A search returns fewer than its limit only if no more pass this test. The test must not keep its argument. */
export type Accept = (vehicle: SearchedVehicle) => boolean;

export interface ListQuery {
  area?: Area;
  afterId?: string;
  limit: number;
}
