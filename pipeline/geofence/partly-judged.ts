import type { LogRecord } from '../ports/log.ts';

/** As saved: each record's key, and its flags as digits. */
export type PartlyJudgedRecord = [key: string, flags: string][];

/**
 * The blocks of positions in which a step ended early, each with a flag for every row that has been judged. A count would
 * not do: rows are judged a vehicle at a time across blocks, and the next batch may hold other blocks.
 */
export class PartlyJudged {
  #flags = new Map<string, string>();

  get record(): PartlyJudgedRecord | undefined {
    return this.#flags.size > 0 ? [...this.#flags] : undefined;
  }

  restore(record: PartlyJudgedRecord | undefined): void {
    this.#flags = new Map(record);
  }

  /** The caller has to `keep` them again if it does not finish the block. */
  take(message: LogRecord): Uint8Array | undefined {
    if (this.#flags.size === 0) return undefined;
    const flags = this.#flags.get(keyOf(message));
    this.#flags.delete(keyOf(message));
    return flags === undefined ? undefined : Uint8Array.from(flags, Number);
  }

  keep(message: LogRecord, flags: Uint8Array): void {
    if (flags.includes(1)) this.#flags.set(keyOf(message), flags.join(''));
  }
}

/** A log that loses its end gives the same offset to another record. */
function keyOf({ offset, timeMs, value }: LogRecord): string {
  return `${offset} ${timeMs} ${value?.length}`;
}
