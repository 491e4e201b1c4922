import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import type { Log, LogRecord, Stop, Subscription } from '../../pipeline/ports/log.ts';
import type { Runtime } from '../../pipeline/ports/runtime.ts';
import { endOf } from '../../pipeline/stream/driver.ts';
import type { Topic } from '../../schemas/topics.ts';

export const PATIENCE = { timeout: 40_000, interval: 10 };

/** Data that a runtime can be opened on, closed, and opened on again. */
export interface RuntimeFixture {
  open(): Promise<Runtime>;
  close(runtime: Runtime): Promise<void>;
  remove(): Promise<void>;
}

export async function embeddedFixture(): Promise<RuntimeFixture> {
  const { openEmbedded } = await import('../../pipeline/runtime/embedded/open-embedded.ts');
  const directory = await mkdtemp(join(tmpdir(), 'fenceline-contract-'));
  return {
    open: () => openEmbedded(directory, pino({ level: 'silent' })),
    close: (runtime) => runtime.close(),
    remove: () => rm(directory, { recursive: true, force: true }),
  };
}

export function textOf({ value }: Pick<LogRecord, 'value'>): string | null {
  return value && Buffer.from(value).toString();
}

export type PlacedRecord = LogRecord & { partition: number };

export interface Member {
  records: PlacedRecord[];
  texts(): (string | null)[];
  released: number[];
  gaps: number[][];
  stop: Stop;
}

/** Joins a group and notes all that it is given. Without `handle`, it finishes each batch at once. */
export async function joinGroup(
  log: Log,
  group: string,
  topic: Topic,
  handle?: Subscription['handle'],
): Promise<Member> {
  const records: PlacedRecord[] = [];
  const released: number[] = [];
  const gaps: number[][] = [];
  const stop = await log.consume({
    group,
    topic,
    feedsView: false,
    async handle(batch, signal): Promise<number> {
      for (const record of batch.records) records.push({ ...record, partition: batch.partition });
      return handle ? handle(batch, signal) : endOf(batch);
    },
    release: (partition) => void released.push(partition),
    reportGap: (...gap) => void gaps.push(gap),
  });
  return { records, texts: () => records.map(textOf), released, gaps, stop };
}

/** What a follower finds in the topic now. */
export async function readAll(
  log: Log,
  topic: Topic,
  from: 'start' | readonly number[] = 'start',
): Promise<PlacedRecord[]> {
  const found: PlacedRecord[] = [];
  const follower = await log.follow({
    topic,
    from,
    handle({ partition, records }): void {
      for (const record of records) found.push({ ...record, partition });
    },
  });
  await follower.catchUp().finally(follower.stop);
  return found;
}

export function untilAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
}
