import type { Logger } from 'pino';
import type { Alert, Visit } from '../../../../schemas/alert.ts';
import type { StoredPosition } from '../../../../schemas/position.ts';
import type { Rejection } from '../../../../schemas/rejection.ts';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import type {
  AlertQuery,
  Counts,
  History,
  Mirror,
  PositionQuery,
  Query,
  Refused,
  Shortlist,
  VisitQuery,
} from '../../../ports/history.ts';
import type { Health } from '../../../ports/runtime.ts';
import type { Erasure } from '../../../stream/signals.ts';
import { alertOperations, readAlert, readVisit } from './alert-documents.ts';
import { BulkWriter, type RefusedOperation } from './bulk.ts';
import { Connection } from './connection.ts';
import { ElasticMirror } from './elastic-mirror.ts';
import {
  alertFilters,
  equals,
  positionFilters,
  rejectionFilters,
  subjectFilters,
  visitFilters,
} from './filters.ts';
import { Indices } from './indices.ts';
import { positionOperations, readPosition } from './position-documents.ts';
import { readRejection, rejectionOperations } from './rejection-documents.ts';
import { Remover } from './remover.ts';
import { Searcher, type SortFields } from './searcher.ts';
import { INDEX_KINDS, installTemplate } from './templates.ts';

const CHECK_LIMIT_MS = 3000;

const POSITION_ORDER: SortFields = {
  timestamp: 'number',
  vehicle_id: 'string',
  tie: 'number',
  place_hash: 'number',
};
const ALERT_ORDER: SortFields = {
  timestamp: 'number',
  vehicle_id: 'string',
  sequence: 'number',
  id: 'string',
};
const VISIT_ORDER: SortFields = { start: 'number', id: 'string' };
const REJECTION_ORDER: SortFields = { received_at: 'number', id: 'string' };

/** The history on Elasticsearch. It connects when first used, and needs no set-up before that. */
export class ElasticHistory implements History {
  readonly mirror: Mirror;
  readonly #prefix: string;
  readonly #logger: Logger;
  readonly #connection: Connection;
  readonly #indices: Indices;
  readonly #bulk: BulkWriter;
  readonly #searcher: Searcher;
  readonly #remover: Remover;

  constructor(settings: ClusterSettings, logger: Logger) {
    this.#prefix = settings.prefix;
    this.#logger = logger;
    this.#connection = new Connection(settings);
    this.#indices = new Indices(this.#connection, settings);
    this.#bulk = new BulkWriter(this.#connection, this.#indices);
    this.#searcher = new Searcher(this.#connection);
    this.#remover = new Remover(this.#connection, this.#indices, this.#searcher, this.#bulk);
    this.mirror = new ElasticMirror(this.#indices, this.#bulk, logger);
  }

  async check(): Promise<Health> {
    const name = 'elasticsearch';
    try {
      const { status } = await this.#connection.send(
        (client, options) => client.cluster.health({ index: `${this.#prefix}-*`, timeout: '2s' }, options),
        CHECK_LIMIT_MS,
      );
      return status === 'red'
        ? { name, problem: 'Elasticsearch is missing shards of the history.' }
        : { name };
    } catch (error) {
      return { name, problem: (error as Error).message };
    }
  }

  /** Installs the index templates, and gives a line for each. */
  async setUp(): Promise<string[]> {
    const lines: string[] = [];
    for (const kind of INDEX_KINDS) lines.push(await installTemplate(this.#connection, this.#prefix, kind));
    return lines;
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async writePositions(blocks: readonly Uint8Array[]): Promise<Refused[]> {
    const indexAt = await this.#indices.chooser('positions');
    const refused = await this.#bulk.write(
      positionOperations(blocks, indexAt, this.#indices.whole('vehicles')),
    );
    // A vehicle's latest is a copy, and its position is either stored or reported itself.
    return refused.filter(({ operation }) => operation.index.kind === 'positions').map(showRefused);
  }

  async writeAlerts(blocks: readonly Uint8Array[]): Promise<Refused[]> {
    const alertsAt = await this.#indices.chooser('alerts');
    const visitsAt = await this.#indices.chooser('visits');
    return (await this.#bulk.write(alertOperations(blocks, alertsAt, visitsAt))).map(showRefused);
  }

  async writeRejections(rejections: readonly Rejection[]): Promise<void> {
    const indexAt = await this.#indices.chooser('rejected');
    for (const { reason } of await this.#bulk.write(rejectionOperations(rejections, indexAt))) {
      this.#logger.error(
        { reason },
        'Elasticsearch refused a rejected input: it is on the rejected topic only',
      );
    }
  }

  erase(what: 'positions' | 'alerts', erasure: Erasure): Promise<void> {
    return this.#remover.erase(what, erasure);
  }

  dropBefore(timeMs: number): Promise<void> {
    return this.#remover.dropBefore(timeMs);
  }

  refresh(): Promise<void> {
    return this.#searcher.refresh(...INDEX_KINDS.map((kind) => this.#indices.whole(kind)));
  }

  positions(query: PositionQuery): Promise<Shortlist<StoredPosition>> {
    const index = this.#indices.whole('positions');
    return this.#searcher.list(index, positionFilters(query), POSITION_ORDER, query, readPosition);
  }

  alerts(query: AlertQuery): Promise<Shortlist<Alert>> {
    return this.#searcher.list(
      this.#indices.whole('alerts'),
      alertFilters(query),
      ALERT_ORDER,
      query,
      readAlert,
    );
  }

  visits(query: VisitQuery): Promise<Shortlist<Visit>> {
    return this.#searcher.list(
      this.#indices.whole('visits'),
      visitFilters(query),
      VISIT_ORDER,
      query,
      readVisit,
    );
  }

  rejections(query: Query): Promise<Shortlist<Rejection>> {
    const index = this.#indices.whole('rejected');
    return this.#searcher.list(index, rejectionFilters(query), REJECTION_ORDER, query, readRejection);
  }

  async count(owner: string | undefined): Promise<Counts> {
    const owned = subjectFilters({ owner });
    const [positions, late, alerts, rejected] = await Promise.all([
      this.#searcher.count(this.#indices.whole('positions'), owned),
      this.#searcher.count(this.#indices.whole('positions'), [...owned, ...equals('late', true)]),
      this.#searcher.count(this.#indices.whole('alerts'), owned),
      this.#searcher.count(this.#indices.whole('rejected'), owned),
    ]);
    return { positions, late, alerts, rejected };
  }
}

function showRefused({ operation: { id, index, document }, reason }: RefusedOperation): Refused {
  const read = index.kind === 'positions' ? readPosition : index.kind === 'alerts' ? readAlert : readVisit;
  return { id, item: read(JSON.parse(document as string)), reason: `Elasticsearch refused it: ${reason}` };
}
