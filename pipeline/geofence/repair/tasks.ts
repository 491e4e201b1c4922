import { KEY_SEPARATOR } from '../../../schemas/keys.ts';
import { scanAll } from '../../notify/rows.ts';
import type { Store } from '../../ports/store.ts';
import { readFormat1Backlog } from './format-1.ts';

/** Tasks by partition and vehicle. */
export const BACKLOGS_TABLE = 'held-backlogs';
/** Tasks by partition, look-back, time and vehicle. */
export const LOOK_BACK_TASKS_TABLE = 'look-back-tasks';

/** Times that lie further apart than this are retraced separately. */
const MAX_SPACING_MS = 15 * 60_000;
const MAX_RANGES = 1000;

/** Both ends are included. A range that is resumed is retraced even if it has no late position. */
export type Range = [fromMs: number, toMs: number, isResumed?: boolean];

export interface LookBack {
  owner: string;
  id: string;
  fromMs: number;
  toMs: number;
}

/** The stretches of one vehicle's track that are still to be retraced. */
export interface Task {
  vehicleId: string;
  /** Earliest first. */
  ranges: Range[];
  /** Where its trips and stops are to be found again, once the ranges are done and the strays are marked. */
  legs?: Range[];
  /** When the first of its late positions arrived. */
  receivedAtMs: number;
  dueAtMs: number;
  lookBack?: LookBack;
}

export interface SavedTask {
  table: string;
  key: string;
  value: string;
  task: Task;
}

export function taskKey(partition: number, ...parts: (string | number)[]): string {
  return [partition, ...parts].join(KEY_SEPARATOR);
}

/** The first tasks of a partition that are due, however many others come before them. */
export async function dueTasks(
  store: Store,
  table: string,
  partition: number,
  limit: number,
): Promise<SavedTask[]> {
  const due: SavedTask[] = [];
  for await (const rows of scanAll(store, table, { prefix: taskKey(partition, '') })) {
    for (const { key, value } of rows) {
      const task = readTask(key, value);
      if (task.dueAtMs <= Date.now() && due.push({ table, key, value, task }) === limit) return due;
    }
  }
  return due;
}

export function readTask(key: string, value: string): Task {
  const stored = JSON.parse(value);
  return 'ranges' in stored ? stored : readFormat1Backlog(key, stored);
}

/** Sorts ranges, and joins those that lie near each other. */
export function joinRanges(ranges: readonly Range[], spacingMs = MAX_SPACING_MS): Range[] {
  const joined: Range[] = [];
  for (const [fromMs, toMs, isResumed = false] of ranges.toSorted(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (!last || fromMs - last[1] > spacingMs) joined.push([fromMs, toMs, isResumed]);
    else joined[joined.length - 1] = [last[0], Math.max(last[1], toMs), last[2] || isResumed];
  }
  return joined.length > MAX_RANGES ? joinRanges(joined, 2 * spacingMs) : joined;
}

/** What is left of the ranges once the track has been retraced up to a time. */
export function rangesAfter(ranges: readonly Range[], doneThroughMs: number, isCut: boolean): Range[] {
  const fromMs = doneThroughMs + 1;
  const left = ranges
    .filter(([, toMs]) => toMs >= fromMs)
    .map((range): Range => (range[0] >= fromMs ? range : [fromMs, range[1], range[2]]));
  return isCut ? joinRanges([[fromMs, fromMs, true], ...left]) : left;
}
