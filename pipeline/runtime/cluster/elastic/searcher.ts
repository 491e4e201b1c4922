import type { estypes } from '@elastic/elasticsearch';
import type { Row } from '../../../../schemas/records/columns.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Query, Shortlist, SortKey } from '../../../ports/history.ts';
import { checkSortKey } from '../../../search/sort-key.ts';
import { type Connection, ElasticFailure } from './connection.ts';
import { indexedName, readDocument } from './documents.ts';
import { type Filter, filtersOf } from './filters.ts';
import type { Index } from './indices.ts';

/** The server's `index.max_result_window`. */
export const MAX_HITS_PER_REQUEST = 10_000;
const SNAPSHOT_KEEP_ALIVE = '1m';

/** A point in time, as Elasticsearch calls it. */
export interface Snapshot {
  name: string;
  id: string;
}

type Document = Record<string, unknown>;
export type Search = Omit<estypes.SearchRequest, 'index' | 'query'>;

/** Reads that give all of the answer, or fail. */
export class Searcher {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async list<Item>(index: Index, record: RecordType<Row, Item>, query: Query): Promise<Shortlist<Item>> {
    const order = sortFieldsOf(record);
    checkSortKey(query.after, Object.values(order));
    const filters = filtersOf(record, query);
    const read = readDocument(record);
    const sort = Object.keys(order).map((field) => ({ [field]: query.descending ? 'desc' : 'asc' }) as const);
    const matches: Shortlist<Item>['matches'] = [];
    const plan = { store: 'elasticsearch', index: index.name, filters, sort, shards: 0, tookMs: 0 };
    while (matches.length < query.limit) {
      const size = Math.min(MAX_HITS_PER_REQUEST, query.limit - matches.length);
      const search_after = matches.at(-1)?.key ?? query.after;
      const answer = await this.search(index, filters, { size, sort, search_after });
      if (!answer) break;
      for (const hit of answer.hits.hits) {
        matches.push({ item: read(hit._source as Document), key: hit.sort as SortKey });
      }
      plan.shards = answer._shards.total - (answer._shards.skipped ?? 0);
      plan.tookMs += answer.took;
      if (answer.hits.hits.length < size) break;
    }
    return { matches, plan };
  }

  async count(index: Index, filters: Filter[]): Promise<number> {
    const answer = await this.search(index, filters, { size: 0, track_total_hits: true });
    return answer ? (answer.hits.total as estypes.SearchTotalHits).value : 0;
  }

  /** Where some of the matches are, in no order: as many as one request gives. */
  async locate(index: Index, filters: Filter[]): Promise<{ index: Index; id: string }[]> {
    const answer = await this.search(index, filters, {
      size: MAX_HITS_PER_REQUEST,
      sort: '_doc',
      _source: false,
    });
    return (answer?.hits.hits ?? []).map((hit) => ({
      index: { kind: index.kind, name: hit._index },
      id: hit._id as string,
    }));
  }

  async refresh(...indices: Index[]): Promise<void> {
    const index = indices.map(({ name }) => name);
    const { _shards } = await this.#connection.send((client, options) =>
      client.indices.refresh({ index, ignore_unavailable: true }, options),
    );
    if (_shards?.failed) throw new ElasticFailure(`could not refresh ${_shards.failed} of its shards.`);
  }

  /** Every search of the snapshot sees the index as it is now. Undefined if nothing has been written to it yet. */
  async openSnapshot({ name }: Index): Promise<Snapshot | undefined> {
    const opened = await this.#connection.read(name, (client, options) =>
      client.openPointInTime({ index: name, keep_alive: SNAPSHOT_KEEP_ALIVE }, options),
    );
    return opened && { name, id: opened.id };
  }

  async closeSnapshot({ id }: Snapshot): Promise<void> {
    // If this fails, the snapshot soon expires.
    await this.#connection
      .send((client, options) => client.closePointInTime({ id }, options))
      .catch(() => {});
  }

  /** Undefined if nothing has been written to the index yet. */
  async search(
    target: Index | Snapshot,
    filters: Filter[],
    search: Search,
  ): Promise<estypes.SearchResponse<Document> | undefined> {
    const request = {
      ...('id' in target
        ? { pit: { id: target.id, keep_alive: SNAPSHOT_KEEP_ALIVE } }
        : { index: target.name }),
      query: { bool: { filter: filters } },
      allow_partial_search_results: false,
      track_total_hits: false,
      ...search,
    };
    const answer = await this.#connection.read(target.name, (client, options) =>
      client.search<Document>(request, options),
    );
    if (answer?.timed_out || answer?._shards.failed)
      throw new ElasticFailure('searched only part of the history.');
    return answer;
  }
}

/** Together these fields tell any two documents apart, so paging needs no snapshot of the index. */
function sortFieldsOf({ timeField, orderFields, fields }: RecordType): Record<string, 'number' | 'string'> {
  const sort: Record<string, 'number' | 'string'> = { [indexedName(timeField)]: 'number' };
  if (orderFields) sort.vehicle_id = 'string';
  for (const name of Object.keys(orderFields ?? {})) sort[indexedName(name)] = 'number';
  if (fields.id) sort.id = 'string';
  return sort;
}
