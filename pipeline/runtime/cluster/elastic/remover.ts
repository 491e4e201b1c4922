import { POSITIONS } from '../../../../schemas/records/position.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Erasure } from '../../../stream/signals.ts';
import type { Confirm } from '../../../stream/topology.ts';
import type { BulkWriter, Operation } from './bulk.ts';
import type { Connection } from './connection.ts';
import { indexedName } from './documents.ts';
import { equals, type Filter, lastsInto, not, subjectFilters, within } from './filters.ts';
import type { Index, Indices } from './indices.ts';
import type { Leases } from './leases.ts';
import type { Searcher } from './searcher.ts';
import { indexKindOf } from './templates.ts';

const FINISHED_ORDER: Filter = { terms: { status: ['completed', 'cancelled', 'expired'] } };

type Change = Pick<Operation, 'action' | 'document'>;
const DELETE: Change = { action: 'delete' };
const FORGET_COURIER: Change = { action: 'update', document: '{"doc":{"vehicle_id":null}}' };

/** Erasure and retention. They use only aliases, search, bulk and index deletion, which every build has. */
export class Remover {
  readonly #connection: Connection;
  readonly #indices: Indices;
  readonly #searcher: Searcher;
  readonly #bulk: BulkWriter;
  readonly #leases: Leases;

  constructor(
    connection: Connection,
    indices: Indices,
    searcher: Searcher,
    bulk: BulkWriter,
    leases: Leases,
  ) {
    this.#connection = connection;
    this.#indices = indices;
    this.#searcher = searcher;
    this.#bulk = bulk;
    this.#leases = leases;
  }

  async erase(records: readonly RecordType[], erasure: Erasure, confirm?: Confirm): Promise<void> {
    const filters = erasure.ofPairs ? pairFilters(erasure) : subjectFilters(erasure);
    const hasPositions = records.includes(POSITIONS);
    const kinds = [...records.map(indexKindOf), ...(hasPositions ? ['vehicles'] : [])];
    await this.#leases.revoke(kinds);
    for (const kind of kinds) await this.#changeAll(this.#indices.whole(kind), filters, DELETE, confirm);
    if (hasPositions) await this.#changeAll(this.#indices.whole('orders'), filters, FORGET_COURIER, confirm);
  }

  async dropBefore(records: readonly RecordType[], timeMs: number): Promise<void> {
    for (const record of records) {
      // A span is filed under its start, and may last far beyond that month.
      const isSpan = 'endMs' in record.columns;
      const expired = isSpan
        ? [not(lastsInto(timeMs))]
        : within(indexedName(record.timeField), { toMs: timeMs });
      for (const index of await this.#indices.list(indexKindOf(record))) {
        const period = this.#indices.periodOf(index);
        if (period && period.endMs > timeMs) continue;
        if (!period || (isSpan && (await this.#hasSpanInto(index, timeMs))))
          await this.#changeAll(index, expired, DELETE);
        else await this.#drop(index);
      }
    }
    const old = within('timestamp', { toMs: timeMs });
    await this.#changeAll(this.#indices.whole('vehicles'), old, DELETE);
    await this.#changeAll(this.#indices.whole('orders'), [...old, FINISHED_ORDER], DELETE);
  }

  async #hasSpanInto(index: Index, timeMs: number): Promise<boolean> {
    await this.#searcher.refresh(index);
    return (await this.#searcher.count(index, [lastsInto(timeMs)])) > 0;
  }

  async #drop({ name }: Index): Promise<void> {
    await this.#connection.send((client, options) =>
      client.indices.delete({ index: name, ignore_unavailable: true }, options),
    );
  }

  /** It repeats until nothing matches, so a changed document must no longer pass the filters. */
  async #changeAll(index: Index, filters: Filter[], change: Change, confirm?: Confirm): Promise<void> {
    for (;;) {
      await this.#searcher.refresh(index);
      const found = await this.#searcher.locate(index, filters);
      if (found.length === 0) return;
      await this.#bulk.writeAll(
        found.map((place) => ({ ...place, ...change })),
        confirm,
      );
    }
  }
}

/** The same choice as `erases` makes. */
function pairFilters({ vehicleId, owner, keepsVehicle }: Erasure): Filter[] {
  const around = equals('around_vehicle_id', vehicleId);
  const choices = [
    [...subjectFilters({ owner, vehicleId }), { exists: { field: 'around_vehicle_id' } }],
    [...around, ...subjectFilters({ owner })],
    ...(keepsVehicle ? [] : [[...around, not({ exists: { field: 'fence_owner' } })]]),
  ];
  return [{ bool: { should: choices.map((filter) => ({ bool: { filter } })), minimum_should_match: 1 } }];
}
