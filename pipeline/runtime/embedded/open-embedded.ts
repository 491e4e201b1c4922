import type { Logger } from 'pino';
import { ThreadClient } from '../../concurrency/thread.ts';
import type { Health, Runtime } from '../../ports/runtime.ts';
import { Checkpoints } from './checkpoints.ts';
import { dataFiles, lockDataFolder } from './data-folder.ts';
import { EmbeddedLog } from './embedded-log.ts';
import { EmbeddedStore } from './embedded-store.ts';
import { GroupCommit } from './group-commit.ts';
import { openEmbeddedHistory } from './history/embedded-history.ts';
import { MemoryCells } from './memory-cells.ts';
import type { Storage } from './storage.ts';
import { TableJobs } from './table-jobs.ts';
import { TopicTail } from './topic-tail.ts';

/** Everything in one folder, for one process. */
export async function openEmbedded(directory: string, logger: Logger): Promise<Runtime> {
  const unlock = lockDataFolder(directory);
  const files = dataFiles(directory);
  const storage = new ThreadClient<Storage>('pipeline/runtime/embedded/storage-thread.js', files.log);
  const [bounds, history] = await Promise.all([
    storage.call('upgrade').then(() => storage.call('bounds')),
    openEmbeddedHistory(files.history),
  ]);
  const tails = new Map(bounds.map(({ topic, endOffset }) => [topic, new TopicTail(topic, endOffset)]));
  const commits = new GroupCommit(storage, tails, (topic, records) =>
    checkpoints.noteAppended(topic, records),
  );
  const log = new EmbeddedLog({ storage, commits, tails, logger });
  const store = new EmbeddedStore(storage, commits);
  const jobs = new TableJobs(store, logger);
  const checkpoints = new Checkpoints({ commits, log, history, logger });

  return {
    name: 'embedded',
    log,
    store,
    cells: new MemoryCells(),
    jobs,
    history: {
      ...history,
      async erase(records, erasure): Promise<void> {
        await history.erase(records, erasure);
        checkpoints.scrubSoon();
      },
    },
    async check(): Promise<Health[]> {
      // Nothing else may be writing, and only a write shows that there is room again.
      if (commits.problem)
        await store.write([{ table: 'health', key: '', value: String(Date.now()) }]).catch(() => {});
      return [{ name: 'storage', problem: commits.problem ?? checkpoints.problem }];
    },
    async close(): Promise<void> {
      await jobs.close();
      await checkpoints.finish();
      await Promise.allSettled([history.close(), storage.call('close')]);
      await storage.close();
      unlock();
    },
  };
}
