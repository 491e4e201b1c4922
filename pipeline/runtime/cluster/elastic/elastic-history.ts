import type { Logger } from 'pino';
import { RECORDS } from '../../../../schemas/records/all.ts';
import type { Row } from '../../../../schemas/records/columns.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import { VISITS } from '../../../../schemas/records/visit.ts';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { GiveWay } from '../../../concurrency/give-way.ts';
import { blocksToStore } from '../../../history/blocks-to-store.ts';
import type { FenceSum, SpanColumns } from '../../../history/span-columns.ts';
import type {
  Counts,
  FenceSumQuery,
  History,
  Mirror,
  Query,
  Refused,
  Shortlist,
  SpanQuery,
} from '../../../ports/history.ts';
import type { Health } from '../../../ports/runtime.ts';
import type { Erasure } from '../../../stream/signals.ts';
import type { Confirm } from '../../../stream/topology.ts';
import { BulkWriter, type Operation, PAUSE } from './bulk.ts';
import { Connection, type ElasticFailure } from './connection.ts';
import { indexedName, readDocument } from './documents.ts';
import { ElasticMirror } from './elastic-mirror.ts';
import { visitsByFence } from './fence-sums.ts';
import { equals, filtersOf, subjectFilters } from './filters.ts';
import { Indices } from './indices.ts';
import { Leases } from './leases.ts';
import { Operations } from './operations.ts';
import { Placement } from './placement.ts';
import { Remover } from './remover.ts';
import { Searcher } from './searcher.ts';
import { SpanReader, type SpanSearch } from './span-reader.ts';
import { indexKindOf, installTemplate } from './templates.ts';

const CHECK_LIMIT_MS = 3000;
const ROWS_WORTH_A_PAUSE = 256;

interface HistoryOptions {
  records?: readonly RecordType[];
  /** Whether large writes hold back while the thread is busy. */
  givesWay?: boolean;
}

/** The history on Elasticsearch. It connects when first used, and needs no set-up before that. */
export class ElasticHistory implements History {
  readonly mirror: Mirror;
  readonly #prefix: string;
  readonly #records: readonly RecordType[];
  readonly #connection: Connection;
  readonly #indices: Indices;
  readonly #bulk: BulkWriter;
  readonly #searcher: Searcher;
  readonly #remover: Remover;

  constructor(
    settings: ClusterSettings,
    logger: Logger,
    { records = RECORDS, givesWay }: HistoryOptions = {},
  ) {
    this.#prefix = settings.prefix;
    this.#records = records;
    this.#connection = new Connection(settings);
    this.#indices = new Indices(this.#connection, settings, records);
    const placement = new Placement(this.#connection, this.#indices);
    const leases = new Leases(this.#connection, this.#indices, placement);
    this.#bulk = new BulkWriter(this.#connection, placement, leases, givesWay ? new GiveWay() : undefined);
    this.#searcher = new Searcher(this.#connection);
    this.#remover = new Remover(this.#connection, this.#indices, this.#searcher, this.#bulk, leases);
    this.mirror = new ElasticMirror(this.#indices, this.#bulk, logger);
  }

  async check(): Promise<Health> {
    const name = 'elasticsearch';
    try {
      return (await this.#hasAllShards())
        ? { name }
        : { name, problem: 'Elasticsearch is missing shards of the history.' };
    } catch (error) {
      return { name, problem: (error as Error).message };
    }
  }

  async #hasAllShards(): Promise<boolean> {
    const index = `${this.#prefix}-*`;
    try {
      const { status } = await this.#connection.send(
        (client, options) => client.cluster.health({ index, timeout: '2s' }, options),
        CHECK_LIMIT_MS,
      );
      return status !== 'red';
    } catch (error) {
      if ((error as ElasticFailure).status !== 403) throw error;
      // An account with index rights alone may not ask about the cluster.
      const { shards } = await this.#connection.send(
        (client, options) => client.searchShards({ index }, options),
        CHECK_LIMIT_MS,
      );
      return shards.every((copies) =>
        copies.some(({ state }) => state === 'STARTED' || state === 'RELOCATING'),
      );
    }
  }

  /** Installs the index templates, and gives a line for each. */
  async setUp(): Promise<string[]> {
    const lines: string[] = [];
    for (const kind of this.#indices.kinds)
      lines.push(await installTemplate(this.#connection, this.#indices.template(kind)));
    return lines;
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async write({ name }: RecordType, blocks: readonly Uint8Array[], confirm?: Confirm): Promise<Refused[]> {
    const records = this.#records.filter(
      (record) => record.name === name || record.source?.record.name === name,
    );
    const batches = new Map<RecordType, Operations>();
    for (const record of records)
      batches.set(
        record,
        new Operations(record, await this.#indices.chooser(record), this.#indices.whole('vehicles')),
      );
    function* operations(): Generator<Operation | typeof PAUSE> {
      for (const [record, block] of blocksToStore(records, name, blocks)) {
        yield* batches.get(record)?.of(block) ?? [];
        if (block.rowCount >= ROWS_WORTH_A_PAUSE) yield PAUSE;
      }
      for (const batch of batches.values()) yield* batch.rest();
    }
    return (await this.#bulk.write(operations(), confirm)).flatMap(
      ({ operation: { id, index, document = '{}' }, reason }) => {
        const record = this.#indices.recordOf(index.kind);
        // A vehicle's latest position is only a copy. The position itself is stored or reported.
        if (!record) return [];
        const item = readDocument(record)(JSON.parse(document)) as Refused['item'];
        return { id, item, reason: `Elasticsearch refused it: ${reason}` };
      },
    );
  }

  search<Item>(record: RecordType<Row, Item>, query: Query): Promise<Shortlist<Item>> {
    return this.#searcher.list(this.#indices.whole(indexKindOf(record)), record, query);
  }

  spans(record: RecordType, query: SpanQuery): AsyncIterable<SpanColumns> {
    const index = this.#indices.whole(indexKindOf(record));
    const filters = filtersOf(record, query);
    const search: SpanSearch = (more, request) =>
      this.#searcher.search(index, [...filters, ...more], request);
    return new SpanReader(search, record, query).parts();
  }

  visitsByFence(query: FenceSumQuery): AsyncIterable<SpanColumns | FenceSum[]> {
    return visitsByFence(this.#searcher, this.#indices.whole(indexKindOf(VISITS)), query);
  }

  async count(owner: string | undefined): Promise<Counts> {
    const totals = this.#records.flatMap((record) =>
      (record.counts ?? []).map(async ({ total, flag }) => {
        const filters = [...subjectFilters({ owner }), ...(flag ? equals(indexedName(flag), true) : [])];
        return [total, await this.#searcher.count(this.#indices.whole(indexKindOf(record)), filters)];
      }),
    );
    return Object.fromEntries(await Promise.all(totals));
  }

  erase(records: readonly RecordType[], erasure: Erasure, confirm?: Confirm): Promise<void> {
    return this.#remover.erase(records, erasure, confirm);
  }

  dropBefore(timeMs: number): Promise<void> {
    return this.#remover.dropBefore(this.#records, timeMs);
  }

  refresh(): Promise<void> {
    return this.#searcher.refresh(...this.#indices.kinds.map((kind) => this.#indices.whole(kind)));
  }
}
