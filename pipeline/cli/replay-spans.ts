import type { Visit } from '../../schemas/alert.ts';
import { STOPS, StopRow, TRIPS, TripRow } from '../../schemas/records/leg.ts';
import { fillVisit, VISITS, VisitRow } from '../../schemas/records/visit.ts';
import type { Stop, Trip } from '../../schemas/trip.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import type { Geofencer } from '../geofence/geofencer.ts';
import { type AlertBlock, AlertRow } from '../stream/blocks/alert-block.ts';
import { recycleColumns } from '../stream/blocks/column-writer.ts';
import { viewOf } from '../stream/blocks/view.ts';
import { addTotalsSoFar } from '../trips/search.ts';
import { lastPositionOf } from '../vehicles/last-position.ts';

export const SPAN_OUTPUTS = ['visits', 'trips', 'stops'] as const;
type SpanOutput = (typeof SPAN_OUTPUTS)[number];

/** Gathers the visits, trips or stops of a replay. None is final before the replay has ended. */
export class ReplaySpans {
  readonly #output: SpanOutput;
  readonly #visits = new Map<string, VisitRow>();

  constructor(output: SpanOutput) {
    this.#output = output;
  }

  /** Uses the block up. */
  take(block: AlertBlock): void {
    const alert = new AlertRow();
    for (let row = 0; this.#output === 'visits' && row < block.rowCount; row++) {
      const visit = new VisitRow();
      if (fillVisit(visit, alert.read(block, row))) this.#keep(visit);
    }
    recycleColumns(block.columns.timeMs);
  }

  /** As a server would list them at the time of the last position. */
  async finish(geofencer: Geofencer, endMs: number): Promise<(Visit | Trip | Stop)[]> {
    const { vehicles, alerts, trips } = geofencer;
    if (this.#output === 'visits') {
      for (const slot of vehicles.slotsWhere(() => true)) {
        const vehicle = vehicles.load(slot);
        for (const stay of vehicle.stays ?? []) if (stay.isOpen && stay.gaps) alerts.revise(vehicle, stay);
      }
      for (const visit of alerts.revisedVisits) this.#keep(visit);
      return inOrder([...this.#visits.values()]).map(viewOf(VISITS));
    }
    geofencer.presumeStops(endMs);
    const rows = inOrder(trips.legs.take().filter(({ removed }) => !removed));
    const legs =
      this.#output === 'trips'
        ? rows.filter((row) => row instanceof TripRow).map(viewOf(TRIPS))
        : rows.filter((row) => row instanceof StopRow).map(viewOf(STOPS));
    const lastPositions = async (ids: readonly string[]): Promise<ReturnType<typeof lastPositionOf>[]> =>
      ids.map((id) => lastPositionOf(vehicles.load(vehicles.slotFor(id))));
    await addTotalsSoFar({ lastPositions }, legs);
    return legs;
  }

  #keep(visit: VisitRow): void {
    const id = VISITS.id(visit);
    if (visit.revision > (this.#visits.get(id)?.revision ?? 0)) this.#visits.set(id, visit);
  }
}

function inOrder<Span extends { timeMs: number; vehicleId: string }>(spans: Span[]): Span[] {
  return spans.sort((a, b) => a.timeMs - b.timeMs || compareIds(a.vehicleId, b.vehicleId));
}
