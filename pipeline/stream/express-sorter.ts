import { BurstSpacer } from '../concurrency/burst-spacer.ts';
import { type AlertBlock, AlertBlockWriter, AlertRow, packAlerts } from './blocks/alert-block.ts';
import { decodePacked, type PackedMessage } from './messages.ts';

type AlertsMessage = PackedMessage & { kind: 'alerts' };

/**
 * Decides which alerts of a partition may go ahead of their turn. They are those of an owner who has few, and none
 * earlier that still waits. So each owner's alerts keep their order.
 */
export class ExpressSorter {
  /** The last record that has been sorted, and the last that the stage has finished. */
  sortedOffset = -1;
  finishedOffset = -1;
  readonly #allowances = new BurstSpacer();
  /** By owner, the last record that has an alert left for the stage. */
  readonly #waitingThrough = new Map<string, number>();
  /** By offset. The time is kept because a log that loses its end gives the offset to another record. */
  readonly #gone = new Map<number, { timeMs: number; owners: Set<string> }>();

  /** Whether any owner's alerts are left for the stage. */
  get hasWaiting(): boolean {
    return this.#waitingThrough.size > 0;
  }

  /** Takes the partition's messages in order, and gives what goes ahead of those that it has not seen before. */
  pick(messages: readonly PackedMessage[]): PackedMessage[] {
    return messages.flatMap((message) => {
      if (message.offset <= this.sortedOffset) return [];
      this.sortedOffset = message.offset;
      return message.kind === 'alerts' ? this.#pickFrom(message) : [];
    });
  }

  /** The messages without what has gone ahead. */
  rest(messages: readonly PackedMessage[]): PackedMessage[] {
    return messages.flatMap((message) => {
      const gone = this.#gone.get(message.offset);
      if (message.kind !== 'alerts' || gone?.timeMs !== message.timeMs) return message;
      return keepOwners(message, (owner) => !gone.owners.has(owner));
    });
  }

  finish(offset: number): void {
    this.finishedOffset = offset;
    for (const [owner, through] of this.#waitingThrough)
      if (through <= offset) this.#waitingThrough.delete(owner);
    for (const earlier of this.#gone.keys()) if (earlier <= offset) this.#gone.delete(earlier);
  }

  #pickFrom(message: AlertsMessage): PackedMessage[] {
    const owners = new Set<string>();
    for (const [owner, count] of countByOwner(message.unpack())) {
      if (!this.#waitingThrough.has(owner) && this.#allowances.admits(owner, count)) owners.add(owner);
      else this.#waitingThrough.set(owner, message.offset);
    }
    if (owners.size === 0) return [];
    this.#gone.set(message.offset, { timeMs: message.timeMs, owners });
    return keepOwners(message, (owner) => owners.has(owner));
  }
}

function countByOwner({ profiles, columns }: AlertBlock): Map<string, number> {
  const byProfile = new Uint32Array(profiles.length);
  for (const number of columns.profileNumber) byProfile[number]++;
  const counts = new Map<string, number>();
  for (const [number, { owner }] of profiles.entries())
    counts.set(owner, (counts.get(owner) ?? 0) + byProfile[number]);
  return counts;
}

function keepOwners(message: AlertsMessage, isKept: (owner: string) => boolean): PackedMessage[] {
  const block = message.unpack();
  const kept = block.profiles.map(({ owner }) => isKept(owner));
  if (!kept.includes(false)) return [message];
  if (!kept.includes(true)) return [];
  const [writer, row] = [new AlertBlockWriter(), new AlertRow()];
  for (let number = 0; number < block.rowCount; number++)
    if (kept[block.columns.profileNumber[number]]) writer.add(row.read(block, number));
  return [decodePacked({ ...message, value: packAlerts(writer.finish()) }) as PackedMessage];
}
