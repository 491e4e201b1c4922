import type { Block, Row } from '../../../../schemas/records/columns.ts';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Operation } from './bulk.ts';
import { documentId } from './document-fields.ts';
import { fieldsWriter } from './documents.ts';
import type { Index } from './indices.ts';

/**
 * Turns one batch of a record's rows into bulk operations. Requests can overtake each other, so a batch has at most
 * one operation for each document.
 */
export class Operations {
  readonly #record: RecordType;
  readonly #indexAt: (timeMs: number) => Index;
  readonly #vehicles: Index;
  readonly #writeFields: ReturnType<typeof fieldsWriter>;
  readonly #writeOrder: ReturnType<typeof fieldsWriter>;
  readonly #created = new Set<string>();
  /** By id, the highest revision so far. */
  readonly #revised = new Map<string, { row: Row; revision: number; isRemoved: boolean }>();
  /** By vehicle, the latest position that was not late. Dashboards draw these. */
  readonly #latest = new Map<string, { fields: string; timeMs: number }>();

  constructor(record: RecordType, indexAt: (timeMs: number) => Index, vehicles: Index) {
    this.#record = record;
    this.#indexAt = indexAt;
    this.#vehicles = vehicles;
    this.#writeFields = fieldsWriter(record.fields);
    this.#writeOrder = fieldsWriter(record.orderFields);
  }

  /** The operations that can be sent at once. Those that a later row may replace wait for `rest`. */
  *of(block: Block): Generator<Operation> {
    const record = this.#record;
    const row = new record.Row();
    const { revision, removed, late, receivedAtMs } = block.columns;
    for (let number = 0; number < block.rowCount; number++) {
      const id = record.id(row.read(block, number));
      // Few positions are ever revised, so their first revision need not wait.
      const mayBeReplaced = revision && (record !== POSITIONS || revision[number] > 1);
      if (mayBeReplaced && revision[number] > (this.#revised.get(id)?.revision ?? 0)) {
        const copy = new record.Row().read(block, number);
        this.#revised.set(id, { row: copy, revision: revision[number], isRemoved: removed?.[number] === 1 });
      }
      if (mayBeReplaced || this.#created.has(id)) continue;
      this.#created.add(id);
      const fields = this.#writeFields(row, id);
      yield this.#operation('create', row, id, fields);
      if (record !== POSITIONS || late[number] === 1) continue;
      // A position counts as no later than its receipt. Otherwise a clock that ran ahead would block those after it.
      this.#latest.set(row.vehicleId, {
        fields,
        timeMs: Math.min(row.timeMs, receivedAtMs[number] || row.timeMs),
      });
    }
  }

  *rest(): Generator<Operation> {
    for (const [id, { row, revision, isRemoved }] of this.#revised) {
      const operation = this.#operation(isRemoved ? 'delete' : 'index', row, id, this.#writeFields(row, id));
      operation.version = { number: revision, yieldsTo: 'at-or-above' };
      yield operation;
    }
    for (const [vehicleId, { fields, timeMs }] of this.#latest) {
      const version = { number: Math.max(0, Math.floor(timeMs)), yieldsTo: 'above' } as const;
      yield {
        action: 'index',
        index: this.#vehicles,
        id: documentId(vehicleId),
        document: `{${fields}}`,
        version,
      };
    }
  }

  #operation(action: Operation['action'], row: Row, id: string, fields: string): Operation {
    const order = this.#writeOrder(row, id);
    const document = action === 'delete' ? undefined : `{${fields}${order && ','}${order}}`;
    return {
      action,
      index: this.#indexAt(row.timeMs),
      id: this.#record.hasForeignIds ? documentId(id) : id,
      document,
    };
  }
}
