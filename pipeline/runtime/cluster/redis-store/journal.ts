import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { type Entries, EntriesWriter, startAt, valueAt } from '../../../stream/entries.ts';
import type { RunScript } from './scripts.ts';
import { packChunk, unpackChunk } from './stored-forms.ts';

const PAGE_BYTES = 2 ** 20;
const SNAPSHOT_CHUNK_BYTES = 256 * 1024;
/** The journal is folded into the snapshot once it is past this size and twice the snapshot's, or this long. */
const FOLD_AT = { bytes: 2 * 2 ** 20, timesSnapshot: 2, chunks: 50_000 };
/** Or this long after a deletion, so that an erased vehicle's state does not linger in a quiet partition. */
const FOLD_AFTER_DELETION_MS = 10 * 60_000;
const REST_AFTER_FAILURE_MS = 10_000;

export interface StateKeys {
  head: string;
  snapshot: string;
  journal: string;
  /** The next snapshot, while it is being written. */
  draft: string;
}

interface Size {
  chunks: number;
  bytes: number;
}

/**
 * A partition's saved state, as seen by one claim. A commit adds one chunk to the journal, however many keys it
 * changes; a hash with a field for each key would cost Redis and this process far more than the rules do.
 */
export class Journal {
  readonly #run: RunScript;
  readonly #keys: StateKeys;
  readonly #claimId: string;
  readonly #logger: Logger;
  #revision: string;
  #snapshot: Size = { chunks: 0, bytes: 0 };
  #journal: Size = { chunks: 0, bytes: 0 };
  #deletedAtMs = Number.POSITIVE_INFINITY;
  #mayFoldAtMs = 0;
  #isOutOfStep = false;

  constructor(run: RunScript, keys: StateKeys, claimId: string, logger: Logger) {
    this.#run = run;
    this.#keys = keys;
    this.#claimId = claimId;
    this.#revision = claimId;
    this.#logger = logger;
  }

  /** Set when Redis has been found to hold something else than this claim believes, which voids the claim. */
  get isOutOfStep(): boolean {
    return this.#isOutOfStep;
  }

  async load(
    snapshotChunks: number,
    journalChunks: number,
    restore: (entries: Entries) => void,
  ): Promise<void> {
    this.#snapshot = await this.#read(this.#keys.snapshot, snapshotChunks, restore);
    this.#journal = await this.#read(this.#keys.journal, journalChunks, (entries) => {
      this.#noteDeletions(entries);
      restore(entries);
    });
  }

  /** Counts a commit, and when it is time starts a fold, which runs beside later commits. */
  noteCommit(entries: Entries, chunkBytes: number): void {
    if (chunkBytes > 0)
      this.#journal = { chunks: this.#journal.chunks + 1, bytes: this.#journal.bytes + chunkBytes };
    this.#noteDeletions(entries);
    const isDue =
      this.#journal.bytes > Math.max(FOLD_AT.bytes, FOLD_AT.timesSnapshot * this.#snapshot.bytes) ||
      this.#journal.chunks > FOLD_AT.chunks ||
      Date.now() - this.#deletedAtMs > FOLD_AFTER_DELETION_MS;
    if (!isDue || Date.now() < this.#mayFoldAtMs) return;
    this.#mayFoldAtMs = Number.POSITIVE_INFINITY;
    const deletedAtMs = this.#deletedAtMs;
    this.#fold().then(
      () => {
        this.#mayFoldAtMs = 0;
      },
      (error: Error) => {
        this.#logger.debug(`Did not compact ${this.#keys.journal}: ${error.message}`);
        this.#deletedAtMs = Math.min(this.#deletedAtMs, deletedAtMs);
        this.#mayFoldAtMs = Date.now() + REST_AFTER_FAILURE_MS;
      },
    );
  }

  /** Nothing that a reader sees changes until the last script swaps the draft in. */
  async #fold(): Promise<void> {
    const { head, snapshot, journal, draft } = this.#keys;
    const folded = this.#journal;
    this.#deletedAtMs = Number.POSITIVE_INFINITY;
    const drafted: Size = { chunks: 0, bytes: 0 };
    for (const chunk of chunksOf(await this.#latestValues(folded.chunks))) {
      await this.#whileHeld('storeDraft', [head, draft], [drafted.chunks, chunk]);
      drafted.chunks++;
      drafted.bytes += chunk.length;
    }
    const revision = randomUUID();
    await this.#whileHeld(
      'storeAdoptDraft',
      [head, snapshot, journal, draft],
      [revision, drafted.chunks, folded.chunks],
    );
    this.#revision = revision;
    this.#snapshot = drafted;
    this.#journal = {
      chunks: this.#journal.chunks - folded.chunks,
      bytes: this.#journal.bytes - folded.bytes,
    };
  }

  async #latestValues(journalChunks: number): Promise<Iterable<[string, Buffer]>> {
    const chunks: Entries[] = [];
    await this.#read(this.#keys.snapshot, this.#snapshot.chunks, (entries) => chunks.push(entries));
    await this.#read(this.#keys.journal, journalChunks, (entries) => chunks.push(entries));
    return newestFirst(chunks);
  }

  async #read(list: string, chunkCount: number, take: (entries: Entries) => void): Promise<Size> {
    const size: Size = { chunks: 0, bytes: 0 };
    while (size.chunks < chunkCount) {
      const page = await this.#whileHeld<Buffer[]>(
        'storeRead',
        [this.#keys.head, list],
        [size.chunks, chunkCount, PAGE_BYTES],
      );
      for (const chunk of page) {
        take(unpackChunk(chunk));
        size.chunks++;
        size.bytes += chunk.length;
      }
    }
    return size;
  }

  async #whileHeld<Answer>(...[script, keys, args]: Parameters<RunScript>): Promise<Answer> {
    const answer = await this.#run<Answer | null>(script, keys, [this.#claimId, this.#revision, ...args]);
    if (answer !== null) return answer;
    this.#isOutOfStep = true;
    throw new Error(`The claim on ${this.#keys.head} was lost while its state was being read`);
  }

  #noteDeletions({ ends }: Entries): void {
    if (ends.some((end, index) => end === startAt(ends, index))) {
      this.#deletedAtMs = Math.min(this.#deletedAtMs, Date.now());
    }
  }
}

/** Each key that still has a value, once. */
function* newestFirst(chunks: Entries[]): Generator<[string, Buffer]> {
  const seen = new Set<string>();
  for (let entries = chunks.pop(); entries; entries = chunks.pop()) {
    for (let index = entries.keys.length - 1; index >= 0; index--) {
      const seenBefore = seen.size;
      if (seen.add(entries.keys[index]).size === seenBefore) continue;
      const value = valueAt(entries, index);
      if (value.length > 0) yield [entries.keys[index], value];
    }
  }
}

function* chunksOf(values: Iterable<[string, Buffer]>): Generator<Buffer> {
  let writer = new EntriesWriter();
  let bytes = 0;
  for (const [key, value] of values) {
    writer.bytes(value);
    writer.end(key);
    bytes += key.length + value.length;
    if (bytes < SNAPSHOT_CHUNK_BYTES) continue;
    yield packChunk(writer.finish());
    writer = new EntriesWriter();
    bytes = 0;
  }
  if (bytes > 0) yield packChunk(writer.finish());
}
