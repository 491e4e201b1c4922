import type { Position } from '../../schemas/position.ts';
import type { PositionBlock } from '../blocks/position-block.ts';

/** Where each vehicle is now, by geohash cell: memory when embedded, Redis on a cluster. */
export interface Cells {
  /** Moves each vehicle to its last row that is not late, and merges those rows' attributes into its own. */
  place(blocks: readonly PositionBlock[]): Promise<void>;
  remove(vehicleId: string): Promise<void>;
  /** Last positions, with the attributes that each vehicle has gathered. */
  get(vehicleIds: readonly string[]): Promise<(Position | undefined)[]>;
  count(): Promise<number>;
}
