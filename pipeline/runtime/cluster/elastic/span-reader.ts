import type { estypes } from '@elastic/elasticsearch';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { SpanColumns } from '../../../history/span-columns.ts';
import type { SpanQuery } from '../../../ports/history.ts';
import { type Filter, within } from './filters.ts';
import { MAX_HITS_PER_REQUEST, type Search } from './searcher.ts';
import { columnsOf, type SpanHit, spanRequest } from './span-hits.ts';

const REQUESTS_AT_ONCE = 4;
/** The bars of the histogram by which a range is divided. */
const BARS = 4000;

/** Searches those of the wanted spans that pass some further filters. */
export type SpanSearch = (filters: Filter[], search: Search) => Promise<estypes.SearchResponse | undefined>;

/** The spans that start in a range. A span's start never changes, so it is in one slice however it is revised. */
interface Slice {
  fromMs?: number;
  toMs?: number;
  /** It is known to have more spans than a request gives. */
  isCrowded?: boolean;
}

/**
 * Reads all the spans that match a query. Paging would search and sort all of them for each page, one page after
 * another. So it divides them by their starts into slices that each fit a request, and reads several at once.
 */
export class SpanReader {
  readonly #search: SpanSearch;
  readonly #record: RecordType;
  readonly #query: SpanQuery;
  readonly #size: number;

  constructor(search: SpanSearch, record: RecordType, query: SpanQuery) {
    this.#search = search;
    this.#record = record;
    this.#query = query;
    this.#size = Math.min(query.partSize ?? Infinity, MAX_HITS_PER_REQUEST);
  }

  async *parts(slices: readonly Slice[] = [{}]): AsyncGenerator<SpanColumns> {
    const reads: Promise<SpanColumns | undefined>[] = [];
    for (const [place, slice] of slices.entries()) {
      for (const ahead of slices.slice(place + reads.length, place + REQUESTS_AT_ONCE)) {
        const read = this.#readWhole(ahead);
        // If an earlier read fails, nothing waits for this one.
        read.catch(() => {});
        reads.push(read);
      }
      const columns = await reads.shift();
      if (columns) yield columns;
      else if (slice.toMs === (slice.fromMs as number) + 1) yield* this.#pages(slice);
      else yield* this.parts(await this.#divide(slice));
    }
  }

  /** Undefined if the slice has too many. */
  async #readWhole(slice: Slice): Promise<SpanColumns | undefined> {
    if (slice.isCrowded) return undefined;
    const hits = await this.#hits(within('start', slice), '_doc');
    return hits.length < this.#size ? columnsOf(hits, this.#query) : undefined;
  }

  /** For a crowd with one start, as when a fence is drawn around a whole fleet. */
  async *#pages(slice: Slice): AsyncGenerator<SpanColumns> {
    for (let after: Filter[] = []; ; ) {
      const hits = await this.#hits([...within('start', slice), ...after], 'id');
      yield columnsOf(hits, this.#query);
      if (hits.length < this.#size) return;
      after = [{ range: { id: { gt: hits[hits.length - 1].sort[0] as string } } }];
    }
  }

  async #divide(slice: Slice): Promise<Slice[]> {
    const range = await this.#aggregate<estypes.AggregationsStatsAggregate>(slice, {
      stats: { field: 'start' },
    });
    if (!range?.count) return [];
    const interval = Math.ceil(((range.max as number) + 1 - (range.min as number)) / BARS);
    const histogram = await this.#aggregate<{ buckets: estypes.AggregationsHistogramBucket[] }>(slice, {
      histogram: { field: 'start', interval, min_doc_count: 1 },
    });
    const slices: Slice[] = [];
    let count = Infinity;
    for (const { key, doc_count } of histogram?.buckets ?? []) {
      count += doc_count;
      if (count >= this.#size) {
        count = doc_count;
        slices.push({ fromMs: Math.max(key, slice.fromMs ?? key), isCrowded: count >= this.#size });
      }
      slices[slices.length - 1].toMs = Math.min(key + interval, slice.toMs ?? Infinity);
    }
    return slices;
  }

  async #hits(filters: Filter[], order: '_doc' | 'id'): Promise<SpanHit[]> {
    const answer = await this.#search(filters, {
      ...spanRequest(this.#record, this.#query, order),
      size: this.#size,
    });
    // The filter of the answer leaves out a list that is empty.
    return (answer?.hits?.hits ?? []) as unknown as SpanHit[];
  }

  async #aggregate<Result>(
    slice: Slice,
    found: estypes.AggregationsAggregationContainer,
  ): Promise<Result | undefined> {
    const answer = await this.#search(within('start', slice), {
      size: 0,
      aggs: { found },
    });
    return answer?.aggregations?.found as Result | undefined;
  }
}
