import type { Position } from '../../schemas/position.ts';
import type { Area } from '../geo/box.ts';
import type { NearQuery, Ranked } from '../geo/ranking.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import type { LastPosition, SearchedVehicle } from '../vehicles/last-position.ts';

/** Where each vehicle is now, by geohash cell: memory when embedded, Redis on a cluster. */
export interface Cells {
  /**
   * Moves each vehicle to its last row that is not late, and merges those rows' attributes into its own.
   * Rows that it has seen before change nothing.
   */
  place(blocks: readonly PositionBlock[]): Promise<void>;
  remove(vehicleId: string): Promise<void>;
  /** Last positions, with the attributes that each vehicle has gathered. */
  get(vehicleIds: readonly string[]): Promise<(Position | undefined)[]>;
  /** The same as `get`, in the form that searches work with. */
  lastPositions(vehicleIds: readonly string[]): Promise<(LastPosition | undefined)[]>;
  count(): Promise<number>;

  /** By distance, then id. */
  nearest(query: NearQuery, accept: Accept): Promise<Ranked<LastPosition>[]>;
  /** In the order of `compareIds`, which no movement disturbs. */
  list(query: ListQuery, accept: Accept): Promise<LastPosition[]>;
  /** In whatever order is cheapest. When more than `limit` match, it is the same ones from call to call. */
  within(area: Area, limit: number, accept: Accept): Promise<LastPosition[]>;
}

/** Searches return fewer than their limit only if no more pass this. It must not keep its argument. */
export type Accept = (vehicle: SearchedVehicle) => boolean;

export interface ListQuery {
  area?: Area;
  afterId?: string;
  limit: number;
}
