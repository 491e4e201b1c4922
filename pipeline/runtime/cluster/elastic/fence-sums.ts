import { shownOwner } from '../../../../schemas/records/fields.ts';
import { VISITS } from '../../../../schemas/records/visit.ts';
import { ReadAhead } from '../../../concurrency/read-ahead.ts';
import type { FenceSum, SpanColumns } from '../../../history/span-columns.ts';
import type { FenceSumQuery } from '../../../ports/history.ts';
import { equals, type Filter, filtersOf, not, within } from './filters.ts';
import type { Index } from './indices.ts';
import type { Searcher } from './searcher.ts';
import { SpanReader, type SpanSearch } from './span-reader.ts';

/** Below the server's `search.max_buckets`, which is 65,536. */
const FENCES_PER_REQUEST = 60_000;

interface Bucket {
  key: string;
  doc_count: number;
  seconds: { value: number };
  latest: { value: number };
}

/**
 * Lets the server add up the visits that count whole, and reads the others one by one. Both come from one snapshot.
 * Otherwise a visit that closed meanwhile would be in both, or in neither.
 */
export async function* visitsByFence(
  searcher: Searcher,
  index: Index,
  query: FenceSumQuery,
): AsyncGenerator<SpanColumns | FenceSum[]> {
  const snapshot = await searcher.openSnapshot(index);
  if (!snapshot) return;
  const searchOf =
    (own: Filter): SpanSearch =>
    (more, request) =>
      searcher.search(snapshot, [...filtersOf(VISITS, query), own, ...more], request);
  try {
    const isWhole = countsWhole(query);
    yield* sumsOf(searchOf(isWhole), Math.min(query.partSize ?? Infinity, FENCES_PER_REQUEST));
    yield* new SpanReader(searchOf(not(isWhole)), VISITS, { ...query, withFences: true }).parts();
  } finally {
    await searcher.closeSnapshot(snapshot);
  }
}

function countsWhole({ fromMs, toMs, minSeconds }: FenceSumQuery): Filter {
  const filter = [
    ...equals('open', false),
    ...within('start', { fromMs }),
    ...within('end', { toMs }),
    ...(minSeconds ? [{ range: { duration_seconds: { gt: minSeconds } } }] : []),
    // Visits that 0.1.0 stored have none.
    { exists: { field: 'fence_key' } },
  ];
  return { bool: { filter, must_not: { exists: { field: 'gaps' } } } };
}

/** Terms in the order of their keys are exact on any number of shards, and far quicker than a composite aggregation. */
async function* sumsOf(search: SpanSearch, size: number): AsyncGenerator<FenceSum[]> {
  const pages = new ReadAhead(async (afterKey?: string): Promise<Bucket[]> => {
    const answer = await search(afterKey === undefined ? [] : [{ range: { fence_key: { gt: afterKey } } }], {
      size: 0,
      aggs: {
        fences: {
          terms: { field: 'fence_key', size, shard_size: size, order: { _key: 'asc' } },
          aggs: {
            seconds: { sum: { field: 'duration_seconds' } },
            latest: { max: { field: 'start', format: 'epoch_millis' } },
          },
        },
      },
    });
    return (answer?.aggregations?.fences as { buckets: Bucket[] } | undefined)?.buckets ?? [];
  });
  for (let afterKey: string | undefined; ; ) {
    const buckets = await pages.take(afterKey);
    afterKey = buckets[size - 1]?.key;
    if (afterKey !== undefined) pages.expect(afterKey);
    yield buckets.map(sumOf);
    if (afterKey === undefined) return;
  }
}

function sumOf({ key, doc_count, seconds, latest }: Bucket): FenceSum {
  const [fenceId, fenceName, owner] = JSON.parse(key);
  return {
    fence: { fenceId, fenceName, fenceOwner: shownOwner(owner) },
    visits: doc_count,
    durationMs: Math.round(1000 * seconds.value),
    latestStartMs: latest.value,
  };
}
