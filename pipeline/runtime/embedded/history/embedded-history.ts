import { ThreadClient } from '../../../concurrency/thread.ts';
import type { History, Query } from '../../../ports/history.ts';
import { foreignCursor } from '../../../search/foreign-cursor.ts';
import type { HistoryFile } from './history-file.ts';

export interface EmbeddedHistory extends History {
  /** Makes all that was written durable. Until then it is only searchable, and the log must keep it. */
  checkpoint(): Promise<void>;
  /** Does not checkpoint. */
  close(): Promise<void>;
}

const ROW_KEY = ['number', 'string', 'number', 'string'];
const REJECTION_KEY = ['number', 'string'];

/** The history in a SQLite file, worked on by a thread of its own so that it never holds up ingest. */
export async function openEmbeddedHistory(file: string): Promise<EmbeddedHistory> {
  const thread = new ThreadClient<HistoryFile>('pipeline/runtime/embedded/history/history-thread.js', file);
  try {
    await thread.call('count', undefined);
  } catch (error) {
    await thread.close();
    throw error;
  }
  return {
    writePositions: (blocks) => thread.call('writePositions', blocks).then(() => []),
    writeAlerts: (blocks) => thread.call('writeAlerts', blocks).then(() => []),
    writeRejections: (rejections) => thread.call('writeRejections', rejections),
    erase: (what, erasure) => thread.call('erase', what, erasure),
    async dropBefore(timeMs: number): Promise<void> {
      while (await thread.call('dropSomeBefore', timeMs));
    },
    refresh: () => Promise.resolve(),
    positions: async (query) => thread.call('positions', checked(query, ROW_KEY)),
    alerts: async (query) => thread.call('alerts', checked(query, ROW_KEY)),
    visits: async (query) => thread.call('visits', checked(query, ROW_KEY)),
    rejections: async (query) => thread.call('rejections', checked(query, REJECTION_KEY)),
    count: (owner) => thread.call('count', owner),
    checkpoint: () => thread.call('checkpoint'),
    close: () => thread.call('close').finally(() => thread.close()),
  };
}

function checked<Asked extends Query>(query: Asked, keyTypes: string[]): Asked {
  const { after } = query;
  if (
    !after ||
    (after.length === keyTypes.length && keyTypes.every((type, place) => typeof after[place] === type))
  ) {
    return query;
  }
  throw foreignCursor();
}
