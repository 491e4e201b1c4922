import type { Erasure } from '../../../stream/signals.ts';
import type { BulkWriter, Operation } from './bulk.ts';
import type { Connection } from './connection.ts';
import { type Filter, lastsInto, not, subjectFilters, within } from './filters.ts';
import type { Index, Indices } from './indices.ts';
import type { Searcher } from './searcher.ts';

const ERASED_KINDS = {
  positions: ['positions', 'vehicles', 'rejected'],
  alerts: ['alerts', 'visits'],
} as const;
const FINISHED_ORDER: Filter = { terms: { status: ['completed', 'cancelled', 'expired'] } };

type Change = Pick<Operation, 'action' | 'document'>;
const DELETE: Change = { action: 'delete' };
const FORGET_COURIER: Change = { action: 'update', document: '{"doc":{"vehicle_id":null}}' };

/** Erasure and retention. They use only search, bulk and index deletion, which every build has. */
export class Remover {
  readonly #connection: Connection;
  readonly #indices: Indices;
  readonly #searcher: Searcher;
  readonly #bulk: BulkWriter;

  constructor(connection: Connection, indices: Indices, searcher: Searcher, bulk: BulkWriter) {
    this.#connection = connection;
    this.#indices = indices;
    this.#searcher = searcher;
    this.#bulk = bulk;
  }

  async erase(what: keyof typeof ERASED_KINDS, erasure: Erasure): Promise<void> {
    const filters = subjectFilters(erasure);
    for (const kind of ERASED_KINDS[what]) await this.#changeAll(this.#indices.whole(kind), filters, DELETE);
    if (what === 'positions') await this.#changeAll(this.#indices.whole('orders'), filters, FORGET_COURIER);
  }

  async dropBefore(timeMs: number): Promise<void> {
    for (const kind of ['positions', 'alerts', 'rejected'] as const) {
      for (const index of await this.#indices.list(kind)) if (index.endMs <= timeMs) await this.#drop(index);
    }
    // A visit is filed under its start, and may last far beyond that month.
    for (const index of await this.#indices.list('visits')) {
      if (index.endMs > timeMs) continue;
      await this.#searcher.refresh(index);
      if ((await this.#searcher.count(index, [lastsInto(timeMs)])) === 0) await this.#drop(index);
      else await this.#changeAll(index, [not(lastsInto(timeMs))], DELETE);
    }
    const old = within('timestamp', { toMs: timeMs });
    await this.#changeAll(this.#indices.whole('vehicles'), old, DELETE);
    await this.#changeAll(this.#indices.whole('orders'), [...old, FINISHED_ORDER], DELETE);
  }

  async #drop({ name }: Index): Promise<void> {
    await this.#connection.send((client, options) =>
      client.indices.delete({ index: name, ignore_unavailable: true }, options),
    );
  }

  /** The change must take a document out of the filters' reach. */
  async #changeAll(index: Index, filters: Filter[], change: Change): Promise<void> {
    for (;;) {
      await this.#searcher.refresh(index);
      const found = await this.#searcher.locate(index, filters);
      if (found.length === 0) return;
      await this.#bulk.writeAll(found.map((place) => ({ ...place, ...change })));
    }
  }
}
