import type { Cells } from './cells.ts';
import type { History } from './history.ts';
import type { Jobs } from './jobs.ts';
import type { Log, Stop } from './log.ts';
import type { Store } from './store.ts';

export interface Runtime {
  readonly name: 'embedded' | 'cluster';
  readonly log: Log;
  readonly store: Store;
  readonly cells: Cells;
  readonly history: History;
  readonly jobs: Jobs;
  /** Asks each server or file whether it works, within a few seconds. */
  check(): Promise<Health[]>;
  close: Stop;
}

export interface Health {
  name: string;
  /** Absent when all is well. */
  problem?: string;
}
