import { ReadAhead } from '../../concurrency/read-ahead.ts';
import type { ThreadClient } from '../../concurrency/thread.ts';
import type { Claim, Row, RowChange, RowRange, Step, Store } from '../../ports/store.ts';
import { type Entries, packEntryKeys, unpackEntries } from '../../stream/entries.ts';
import type { GroupCommit } from './group-commit.ts';
import type { Storage } from './storage.ts';
import type { Write } from './storage-writes.ts';

const OFFSETS_TABLE = 'worker-offsets';

/** The store shares the log's file, so a step's outputs are published by the transaction that saves it. */
export class EmbeddedStore implements Store {
  readonly #storage: ThreadClient<Storage>;
  readonly #commits: GroupCommit;
  readonly #claims = new Map<string, symbol>();

  constructor(storage: ThreadClient<Storage>, commits: GroupCommit) {
    this.#storage = storage;
    this.#commits = commits;
  }

  async claim(worker: string, partition: number, restore: (entries: Entries) => void): Promise<Claim> {
    const name = `${worker}/${partition}`;
    const token = Symbol(name);
    this.#claims.set(name, token);
    // Lets a commit that the last holder has under way land first.
    await this.#commits.write({});
    await readJournal(this.#storage, name, restore);
    const [savedOffset] = await this.get(OFFSETS_TABLE, [name]);
    return {
      nextOffset: savedOffset === undefined ? undefined : Number(savedOffset),
      commit: async ({ entries, rows = [], outputs }: Step, nextOffset: number): Promise<boolean> =>
        this.#claims.get(name) === token &&
        this.#commits.write({
          journal: journalWrite(name, entries),
          rows: [...rows, { table: OFFSETS_TABLE, key: name, value: String(nextOffset) }],
          outputs,
        }),
    };
  }

  get(table: string, keys: readonly string[]): Promise<(string | undefined)[]> {
    return this.#storage.call('getRows', table, keys);
  }

  scan(table: string, range: RowRange): Promise<Row[]> {
    return this.#storage.call('scanRows', table, range);
  }

  write(changes: readonly RowChange[]): Promise<boolean> {
    return this.#commits.write({ rows: changes });
  }
}

function journalWrite(name: string, entries: Entries): Write['journal'] {
  return entries.keys.length > 0
    ? { name, packedKeys: packEntryKeys(entries), bytes: entries.bytes }
    : undefined;
}

async function readJournal(
  storage: ThreadClient<Storage>,
  name: string,
  restore: (entries: Entries) => void,
): Promise<void> {
  const journal = new ReadAhead((afterId: number) => storage.call('readJournal', name, afterId));
  for (let afterId = 0; ; ) {
    const chunks = await journal.take(afterId);
    if (chunks.length === 0) return;
    afterId = chunks[chunks.length - 1].id;
    journal.expect(afterId);
    for (const { packedKeys, bytes } of chunks) restore(unpackEntries(packedKeys, bytes));
  }
}
