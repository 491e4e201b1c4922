import { readFenceLabel } from '../../schemas/records/fence-label.ts';
import type { LogRecord } from '../ports/log.ts';
import { AlertBlockWriter, AlertRow, packAlerts } from '../stream/blocks/alert-block.ts';
import { kindOf } from '../stream/blocks/packing.ts';
import { decodePacked, type PackedMessage } from '../stream/messages.ts';
import { type Erasure, erases } from '../stream/signals.ts';

/** Stands in for an erased alert. An event id counts the rows of a block, so the others must keep their places. */
const BLANK = new AlertRow();

/** The erasures in a stretch of the log, and the alerts before them that they take back. */
export class ErasedAlerts {
  /** By vehicle. An erasure shares a partition with the alerts that it takes, so their offsets can be compared. */
  readonly #erasures = new Map<string, (Erasure & { offset: number })[]>();

  get isEmpty(): boolean {
    return this.#erasures.size === 0;
  }

  note(records: readonly LogRecord[]): void {
    for (const message of records.map(decode)) {
      if (message?.kind !== 'erasure') continue;
      const erasure = { ...message.content, offset: message.offset };
      this.#erasures.set(erasure.vehicleId, [...(this.#erasures.get(erasure.vehicleId) ?? []), erasure]);
    }
  }

  /** Whether an alert of the record at `offset` has been erased. */
  includes({ vehicleId, profile, fenceLabel }: AlertRow, offset: number): boolean {
    if (vehicleId === BLANK.vehicleId) return true;
    if (this.isEmpty) return false;
    const { aroundVehicleId, owner: fenceOwner } = readFenceLabel(fenceLabel);
    const alert = { vehicleId, owner: profile.owner, aroundVehicleId, fenceOwner };
    return [vehicleId, aroundVehicleId ?? vehicleId].some((id) =>
      this.#erasures.get(id)?.some((erasure) => erasure.offset > offset && erases(erasure, alert)),
    );
  }

  /**
   * The record's value with no trace of an erased vehicle, for a record that every worker has read. Streams need only
   * alerts, so all else is emptied: trips, stops and the erasure itself name vehicles too.
   */
  blank(record: LogRecord): Uint8Array | null {
    const { offset, value } = record;
    const message = decode(record);
    if (!message) return value;
    if (message.kind !== 'alerts') return null;
    const block = message.unpack();
    const others = block.fenceLabels.flatMap(
      (label) => (label && readFenceLabel(label).aroundVehicleId) || [],
    );
    if (![...block.vehicleIds, ...others].some((vehicleId) => this.#erasures.has(vehicleId))) return value;
    const writer = new AlertBlockWriter(block.rowCount);
    const row = new AlertRow();
    for (let index = 0; index < block.rowCount; index++) {
      writer.add(this.includes(row.read(block, index), offset) ? BLANK : row);
    }
    return packAlerts(writer.finish());
  }
}

/** The log's cleaner also passes the records of `assignments`, which are JSON. */
function decode(record: LogRecord): PackedMessage | undefined {
  return record.value && kindOf(record.value) ? decodePacked(record) : undefined;
}
