import type { Batch, Follower, Stop } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { decodePacked, type PackedMessage } from '../stream/messages.ts';
import { Intake } from './intake.ts';

const OPENS_AFTER_MS = 100;
const DELIVERIES_PER_OWNER = 50;

/**
 * Keeps one owner's burst from holding up the alerts behind it in the log. If a batch takes long, this reads ahead and
 * records the first few deliveries of each owner. The stage meets those again in their turn, and finds them done. So a
 * failure here loses nothing.
 */
export function openExpressLane(context: Context, { partition, records }: Batch<PackedMessage>): Stop {
  if (records.length === 0) return async () => {};
  const { log } = context.runtime;
  const counts = new Map<string, number>();
  let [isClosed, working] = [false, Promise.resolve()];
  let follower: Promise<Follower | undefined> | undefined;
  const quota = {
    hasRoom: (owner: string): boolean => !isClosed && (counts.get(owner) ?? 0) < DELIVERIES_PER_OWNER,
    spend: (owner: string): void => void counts.set(owner, (counts.get(owner) ?? 0) + 1),
  };
  function fail(error: unknown): undefined {
    isClosed = true;
    context.logger.debug(`Reading ahead of a burst of messages failed: ${error}`);
  }

  async function take(batch: Batch): Promise<void> {
    const intake = await Intake.open(context, partition, quota);
    for (const record of batch.records) {
      const message = isClosed ? undefined : decodePacked(record);
      if (message?.kind === 'alerts')
        await intake.addAlerts(message.unpack(), { offset: record.offset, timeMs: record.timeMs });
    }
    await intake.flush();
  }

  async function follow(): Promise<Follower> {
    const from = Array.from({ length: log.partitionCount('events') }, (_, other) =>
      other === partition ? records[0].offset : Number.MAX_SAFE_INTEGER,
    );
    function handle(batch: Batch): Promise<void> {
      if (batch.partition === partition && !isClosed) working = take(batch).catch(fail);
      return working;
    }
    return log.follow({ topic: 'events', from, handle });
  }

  const timer = setTimeout(() => {
    follower = follow().catch(fail);
  }, OPENS_AFTER_MS);
  return () => {
    clearTimeout(timer);
    isClosed = true;
    follower?.then((open) => open?.stop()).catch(fail);
    return working;
  };
}
