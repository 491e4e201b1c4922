import type { Block } from '../../../../schemas/records/columns.ts';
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
  readonly #revised = new Map<string, Operation>();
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
      const ownId = record.id(row.read(block, number));
      const id = record.hasForeignIds ? documentId(ownId) : ownId;
      if (
        revision ? revision[number] <= (this.#revised.get(id)?.version?.number ?? 0) : this.#created.has(id)
      )
        continue;
      const index = this.#indexAt(row.timeMs);
      const fields = this.#writeFields(row, ownId);
      const order = this.#writeOrder(row, ownId);
      const document = order === '' ? `{${fields}}` : `{${fields},${order}}`;
      if (revision) {
        const version = { number: revision[number], yieldsTo: 'at-or-above' } as const;
        const change =
          removed?.[number] === 1 ? { action: 'delete' as const } : { action: 'index' as const, document };
        this.#revised.set(id, { ...change, index, id, version });
        continue;
      }
      this.#created.add(id);
      yield { action: 'create', index, id, document };
      if (record !== POSITIONS || late[number] === 1) continue;
      // A position counts as no later than its receipt. Otherwise a clock that ran ahead would block those after it.
      this.#latest.set(row.vehicleId, {
        fields,
        timeMs: Math.min(row.timeMs, receivedAtMs[number] || row.timeMs),
      });
    }
  }

  *rest(): Generator<Operation> {
    yield* this.#revised.values();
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
}
