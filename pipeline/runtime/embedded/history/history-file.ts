import { setImmediate } from 'node:timers/promises';
import { RECORDS } from '../../../../schemas/records/all.ts';
import type { Block } from '../../../../schemas/records/columns.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import { blocksToStore } from '../../../history/blocks-to-store.ts';
import type { Counts, Query, Shortlist, SpanQuery } from '../../../ports/history.ts';
import type { Erasure } from '../../../stream/signals.ts';
import { moveOpenVisits } from './format-1.ts';
import { UNKNOWN } from './names.ts';
import { PlainStore } from './plain-store.ts';
import { SegmentedStore } from './segmented-store.ts';
import type { SpanPart } from './span-scan.ts';
import { HistoryStorage } from './storage.ts';
import { Subjects } from './subjects.ts';
import { Tally } from './tally.ts';

/** Keeps the rows of one record. */
export interface RecordStore {
  write(block: Block): void;
  search(query: Query): Shortlist<unknown> | Promise<Shortlist<unknown>>;
  /** This and the next are called only after a checkpoint. The next checkpoint saves what they do. */
  erase(erasure: Erasure): void;
  /** Says whether there may be more to drop. */
  dropSomeBefore(timeMs: number): boolean;
  /** Runs inside the checkpoint's transaction. */
  save?(): void;
}

export interface SharedParts {
  storage: HistoryStorage;
  subjects: Subjects;
  tally: Tally;
  checkpoint(): void;
  /** Resolves when a paused scan may go on. Calls that have come meanwhile go first, however many scans wait. */
  nextTurn(): Promise<void>;
}

/**
 * The whole history, worked on in a thread of its own (see embedded-history.ts).
 * Records are given by name, because a declaration cannot be sent to a thread.
 */
export class HistoryFile {
  readonly #records: readonly RecordType[];
  readonly #shared: SharedParts;
  readonly #stores = new Map<string, RecordStore>();

  constructor(file: string, records = RECORDS) {
    const storage = new HistoryStorage(file);
    moveOpenVisits(storage);
    const checkpoint = (): void => this.checkpoint();
    let turn = Promise.resolve();
    const nextTurn = (): Promise<void> => {
      turn = turn.then(() => setImmediate());
      return turn;
    };
    this.#records = records;
    this.#shared = {
      storage,
      subjects: new Subjects(storage),
      tally: new Tally(storage),
      checkpoint,
      nextTurn,
    };
    for (const record of records) {
      const hasPlace = 'latitude' in record.columns;
      this.#stores.set(
        record.name,
        hasPlace ? new SegmentedStore(record, this.#shared) : new PlainStore(record, storage),
      );
    }
  }

  write(name: string, blocks: readonly Uint8Array[]): void {
    for (const [record, block] of blocksToStore(this.#records, name, blocks))
      this.#store(record.name).write(block);
  }

  async search(name: string, query: Query): Promise<Shortlist<unknown>> {
    return this.#store(name).search(query);
  }

  spans(name: string, query: SpanQuery, firstStartMs: number): Promise<SpanPart> {
    return (this.#store(name) as SegmentedStore).spans(query, firstStartMs);
  }

  count(owner: string | undefined): Counts {
    return this.#shared.tally.total(owner);
  }

  /** Saves everything in one transaction, so that rows, their names and their counts always agree. */
  checkpoint(): void {
    const { storage, subjects, tally } = this.#shared;
    storage.transaction(() => {
      for (const part of [subjects, ...this.#stores.values(), tally]) part.save?.();
    });
  }

  erase(names: readonly string[], erasure: Erasure): void {
    const { storage, subjects } = this.#shared;
    const { vehicleId } = erasure;
    const vehicle = subjects.vehicles.find(vehicleId);
    if (vehicle !== UNKNOWN || erasure.ofPairs) this.checkpoint();
    for (const name of names) this.#store(name).erase(erasure);
    if (vehicle !== UNKNOWN) {
      const isLeft = [...this.#stores.values()].some(
        (store) => store instanceof SegmentedStore && store.holds(vehicleId),
      );
      if (!isLeft) subjects.vehicles.erase(vehicle);
    }
    this.checkpoint();
    storage.emptyWriteAheadLog();
  }

  /** One step of retention, so that other calls get their turn. Says whether there may be more to do. */
  dropSomeBefore(timeMs: number): boolean {
    this.checkpoint();
    const hasDropped = [...this.#stores.values()].some((store) => store.dropSomeBefore(timeMs));
    this.checkpoint();
    return hasDropped || this.#shared.storage.shrink();
  }

  /** Saves nothing: the log still has what came after the last checkpoint. */
  close(): void {
    this.#shared.storage.close();
  }

  #store(name: string): RecordStore {
    const store = this.#stores.get(name);
    if (!store) throw new Error(`The history keeps no record named ${name}`);
    return store;
  }
}
