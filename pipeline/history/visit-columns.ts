import type { Visit } from '../../schemas/alert.ts';
import { type Gap, gapsOf } from '../../schemas/records/gaps.ts';
import { Dictionary } from '../collections/dictionary.ts';
import type { SortKey } from '../ports/history.ts';

export type VisitedFence = Pick<Visit, 'fenceId' | 'fenceName' | 'fenceOwner'>;

/** Visits in the order of their starts, with no object for each. A report reads hundreds of thousands. */
export interface VisitColumns {
  startMs: Float64Array;
  /** Infinity while a visit is open. */
  endMs: Float64Array;
  latitude: Float64Array;
  longitude: Float64Array;
  /** Places in the two lists below. A list may name the same fence twice. */
  vehicleNumber: Float64Array;
  fenceNumber: Float64Array;
  vehicleIds: string[];
  fences: VisitedFence[];
  /** By row, for the few visits that have any. */
  gaps: Map<number, Gap[]>;
  /** Pass it as the query's `after` to go on. Undefined if there are no more. */
  next?: SortKey;
}

export function visitColumnsOf(visits: readonly Visit[], next?: SortKey): VisitColumns {
  const vehicles = new Dictionary<string>();
  const column = (valueIn: (visit: Visit, row: number) => number): Float64Array =>
    Float64Array.from(visits, valueIn);
  return {
    startMs: column(({ start }) => Date.parse(start)),
    endMs: column(({ end }) => (end === null ? Infinity : Date.parse(end))),
    latitude: column(({ latitude }) => latitude),
    longitude: column(({ longitude }) => longitude),
    vehicleNumber: column(({ vehicleId }) => vehicles.numberOf(vehicleId)),
    fenceNumber: column((_, row) => row),
    vehicleIds: vehicles.values,
    fences: visits.map(({ fenceId, fenceName, fenceOwner }) => ({ fenceId, fenceName, fenceOwner })),
    gaps: new Map(visits.flatMap((visit, row) => (visit.gaps ? [[row, gapsOf(visit)]] : []))),
    next,
  };
}
