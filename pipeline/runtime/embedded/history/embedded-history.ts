import type { Row } from '../../../../schemas/records/columns.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import { ReadAhead } from '../../../concurrency/read-ahead.ts';
import { ThreadClient } from '../../../concurrency/thread.ts';
import type { SpanColumns } from '../../../history/span-columns.ts';
import type { History, Query, Shortlist, SpanQuery } from '../../../ports/history.ts';
import type { HistoryFile } from './history-file.ts';

export interface EmbeddedHistory extends History {
  /** Makes all that was written durable. Until then it is only searchable, and the log must keep it. */
  checkpoint(): Promise<void>;
  /** Does not checkpoint. */
  close(): Promise<void>;
}

/** The history in a SQLite file, worked on by a thread of its own so that it never holds up ingest. */
export async function openEmbeddedHistory(file: string): Promise<EmbeddedHistory> {
  const thread = new ThreadClient<HistoryFile>('pipeline/runtime/embedded/history/history-thread.js', file);
  try {
    await thread.call('count', undefined);
  } catch (error) {
    await thread.close();
    throw error;
  }
  return historyOver(thread);
}

export function historyOver(thread: Pick<ThreadClient<HistoryFile>, 'call' | 'close'>): EmbeddedHistory {
  return {
    write: ({ name }, blocks) => thread.call('write', name, blocks).then(() => []),
    search: <Item>({ name }: RecordType<Row, Item>, query: Query) =>
      thread.call('search', name, query) as Promise<Shortlist<Item>>,
    async *spans({ name }: RecordType, query: SpanQuery): AsyncGenerator<SpanColumns> {
      const parts = new ReadAhead((fromMs: number) => thread.call('spans', name, query, fromMs));
      for (let fromMs = -Infinity; fromMs < Infinity; ) {
        const { columns, nextStartMs } = await parts.take(fromMs);
        fromMs = nextStartMs;
        if (fromMs < Infinity) parts.expect(fromMs);
        yield columns;
      }
    },
    count: (owner) => thread.call('count', owner),
    erase: (records, erasure) =>
      thread.call(
        'erase',
        records.map(({ name }) => name),
        erasure,
      ),
    async dropBefore(timeMs: number): Promise<void> {
      while (await thread.call('dropSomeBefore', timeMs));
    },
    refresh: () => Promise.resolve(),
    checkpoint: () => thread.call('checkpoint'),
    close: () => thread.call('close').finally(() => thread.close()),
  };
}
