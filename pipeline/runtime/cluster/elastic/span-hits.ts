import type { estypes } from '@elastic/elasticsearch';
import { type Gap, gapsOf } from '../../../../schemas/records/gaps.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import { Dictionary } from '../../../collections/dictionary.ts';
import type { SpanColumns, VisitedFence } from '../../../history/span-columns.ts';
import type { SpanQuery } from '../../../ports/history.ts';
import type { Coords } from './document-fields.ts';
import { indexedName } from './documents.ts';
import type { Search } from './searcher.ts';

/** A missing date sorts last, as the largest long. */
const NO_END = 2 ** 63;

export interface SpanHit {
  /** After these come the fence's id, name and owner, or the total. */
  sort: [order: unknown, startMs: number, endMs: number, vehicleId: string, ...rest: unknown[]];
  fields?: { gaps?: string[] };
  _source?: { coords: Coords };
}

/**
 * Asks for just what a report needs of each span. The values come as sort values, which is the quickest way to read
 * doc values, and no document is unpacked. Only `order` ever decides the order, since no two hits of a shard share it.
 */
export function spanRequest(record: RecordType, query: SpanQuery, order: '_doc' | 'id'): Search {
  const { withFences, total, area } = query;
  const sort: estypes.SortCombinations[] = [order, 'start', 'end', 'vehicle_id'];
  if (withFences) sort.push('fence_id', 'fence_name', 'fence_owner');
  else if (total) sort.push({ [indexedName(total)]: { missing: 0 } });
  return {
    sort,
    docvalue_fields: record.fields.gaps && ['gaps'],
    // The doc values of a place are rounded.
    ...(area ? { _source: ['coords'] } : { stored_fields: '_none_' }),
    filter_path: 'timed_out,_shards.failed,hits.hits.sort,hits.hits.fields,hits.hits._source',
  };
}

export function columnsOf(hits: readonly SpanHit[], { withFences, total, area }: SpanQuery): SpanColumns {
  const [startMs, endMs] = [new Float64Array(hits.length), new Float64Array(hits.length)];
  const vehicles = new Dictionary<string>();
  const numbers = new Uint32Array(hits.length);
  const gaps = new Map<number, Gap[]>();
  for (let row = 0; row < hits.length; row++) {
    const { sort, fields } = hits[row];
    startMs[row] = sort[1];
    endMs[row] = sort[2] === NO_END ? Infinity : sort[2];
    numbers[row] = vehicles.numberOf(sort[3]);
    if (fields?.gaps) gaps.set(row, gapsOf(fields));
  }
  const coordinate = (axis: number): Float64Array =>
    new Float64Array(hits.map(({ _source }) => _source?.coords[axis] as number));
  return {
    startMs,
    endMs,
    vehicles: { numbers, values: vehicles.values },
    gaps,
    fences: withFences ? { numbers: numbers.map((_, row) => row), values: hits.map(fenceOf) } : undefined,
    totals: total && new Float64Array(hits.map(({ sort }) => sort[4] as number)),
    places: area && { latitude: coordinate(1), longitude: coordinate(0) },
  };
}

function fenceOf({ sort }: SpanHit): VisitedFence {
  return { fenceId: sort[4], fenceName: sort[5], fenceOwner: sort[6] ?? undefined } as VisitedFence;
}
