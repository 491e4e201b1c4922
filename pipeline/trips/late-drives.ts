import { NO_OWNER } from '../../schemas/keys.ts';
import type { StoredPosition } from '../../schemas/position.ts';
import { ALERTS } from '../../schemas/records/alert.ts';
import { type LegRow, TripRow } from '../../schemas/records/leg.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { scanHistory } from '../history/scan-history.ts';
import type { Context } from '../stream/context.ts';
import type { Motion } from './motion.ts';

/** The first late position of a trip that shows the vehicle driving in an armed fence with `movement`. */
export interface LateDrive {
  owner: string;
  fenceId: string;
  position: StoredPosition;
  tripStartMs: number;
}

/** Finds the `moving` alerts that a backlog calls for. A tracker that was out of reach all night must still raise its alert. */
export class LateDrives {
  readonly #context: Context;
  readonly #found: LateDrive[] = [];
  readonly #seenInTrip = new Map<LiveFence, number>();
  #attributes: Record<string, unknown> = {};

  constructor(context: Context) {
    this.#context = context;
  }

  /** Call it after the detector has taken the position. */
  note(position: StoredPosition, motion: Motion): void {
    const { vehicleId, latitude, longitude, attributes } = position;
    if (attributes) this.#attributes = { ...this.#attributes, ...attributes };
    if (!position.late || !motion.isDriving || motion.lastMs !== Date.parse(position.timestamp)) return;
    const { catalogue } = this.#context;
    const count = catalogue.scopes.lookUp(vehicleId, catalogue.profileOf(vehicleId), latitude, longitude);
    const { tripStartMs } = motion;
    for (const fence of catalogue.scopes.found.slice(0, count)) {
      if (
        !fence.rules.some(({ setting }) => setting === 'movement') ||
        this.#seenInTrip.get(fence) === tripStartMs
      )
        continue;
      if (fence.arming?.spanAt(motion.lastMs).isArmed === false || !fence.matches(this.#attributes)) continue;
      this.#seenInTrip.set(fence, tripStartMs);
      this.#found.push({ owner: fence.owner, fenceId: fence.id, position, tripStartMs });
    }
  }

  /** Those whose trips, which are among the rows, have no such alert yet. */
  async untold(rows: readonly LegRow[]): Promise<LateDrive[]> {
    const endsMs = new Map(
      rows.flatMap((row) => (row instanceof TripRow && !row.removed ? [[row.timeMs, row.endMs]] : [])),
    );
    const untold: LateDrive[] = [];
    for (const drive of this.#found) {
      const { owner, fenceId, position, tripStartMs: fromMs } = drive;
      const endMs = endsMs.get(fromMs);
      if (endMs === undefined) continue;
      const toMs = endMs === Infinity ? undefined : endMs + 1;
      const query = {
        vehicleId: position.vehicleId,
        fenceId,
        types: ['moving'],
        fromMs,
        toMs,
        limit: Infinity,
      };
      const told = await scanHistory(this.#context.runtime.history, ALERTS, query);
      if (!told.some(({ fenceOwner = NO_OWNER }) => fenceOwner === owner)) untold.push(drive);
    }
    return untold;
  }
}
