import type { LogRecord } from '../ports/log.ts';
import { AlertBlockWriter, AlertRow, packAlerts } from '../stream/blocks/alert-block.ts';
import { decodePacked } from '../stream/messages.ts';

/** Stands in for an erased alert. An event id counts the rows of a block, so the others must keep their places. */
const BLANK = new AlertRow();

/** The erasures in a stretch of the log, and the alerts before them that they take back. */
export class ErasedAlerts {
  /** By vehicle. A vehicle's alerts and erasures share a partition, so their offsets can be compared. */
  readonly #erasures = new Map<string, { owner?: string; offset: number }[]>();

  get isEmpty(): boolean {
    return this.#erasures.size === 0;
  }

  note(records: readonly LogRecord[]): void {
    for (const message of records.map(decodePacked)) {
      if (message?.kind !== 'erasure') continue;
      const {
        offset,
        content: { vehicleId, owner },
      } = message;
      this.#erasures.set(vehicleId, [...(this.#erasures.get(vehicleId) ?? []), { owner, offset }]);
    }
  }

  /** Whether an alert of the record at `offset` has been erased. */
  includes({ vehicleId, profile }: AlertRow, offset: number): boolean {
    if (vehicleId === BLANK.vehicleId) return true;
    const erasures = this.#erasures.get(vehicleId);
    return (
      erasures?.some(
        (erasure) => erasure.offset > offset && (erasure.owner ?? profile.owner) === profile.owner,
      ) ?? false
    );
  }

  /** The record's value with no trace of an erased vehicle. An erasure names its vehicle, so it is emptied too. */
  blank(record: LogRecord): Uint8Array | null {
    const { offset, value } = record;
    const message = decodePacked(record);
    if (message?.kind === 'erasure') return null;
    if (message?.kind !== 'alerts') return value;
    const block = message.unpack();
    if (!block.vehicleIds.some((vehicleId) => this.#erasures.has(vehicleId))) return value;
    const writer = new AlertBlockWriter(block.rowCount);
    const row = new AlertRow();
    for (let index = 0; index < block.rowCount; index++) {
      writer.add(this.includes(row.read(block, index), offset) ? BLANK : row);
    }
    return packAlerts(writer.finish());
  }
}
