import { every } from '../pipeline/concurrency/every.ts';
import type { Batch, Stop } from '../pipeline/ports/log.ts';
import { awaitBarrier, BARRIERS } from '../pipeline/stream/barriers.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { rejectionRecord } from '../pipeline/stream/rejections.ts';
import { unpackErasure } from '../pipeline/stream/signals.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';
import { fitsSchema } from '../pipeline/text/check-schema.ts';
import { DAY_MS } from '../pipeline/text/day.ts';
import { parseJson } from '../pipeline/text/json-text.ts';
import { timeOfId } from '../schemas/records/ids.ts';
import { Rejection } from '../schemas/rejection.ts';

const RETENTION_INTERVAL_MS = 10 * 60_000;
const MAX_REJECTED_WAIT_MS = 30_000;
const decoder = new TextDecoder();

/** Writes positions to the history, and drops what has outlived its retention. */
export const archive: StatelessTopology = {
  ...STAGES.archive,
  feedsView: true,
  canWait: true,
  handle: (batch: Batch, context: Context): Promise<void> => writeBlocks('positions', batch, context),

  async alongside({ settings: { retentionDays }, runtime, logger }: Context): Promise<Stop> {
    if (retentionDays === undefined) return async () => {};
    return every(
      RETENTION_INTERVAL_MS,
      () => runtime.history.dropBefore(Date.now() - retentionDays * DAY_MS),
      logger,
    );
  },
};

export const archiveAlerts: StatelessTopology = {
  ...STAGES.archiveAlerts,
  feedsView: true,
  canWait: true,
  handle: (batch: Batch, context: Context): Promise<void> => writeBlocks('alerts', batch, context),
};

export const archiveRejected: StatelessTopology = {
  ...STAGES.archiveRejected,
  feedsView: true,
  canWait: true,

  async handle({ records }: Batch, { runtime, logger }: Context): Promise<void> {
    const rejections = records
      .map(({ value }) => value && parseJson(decoder.decode(value)))
      .filter(isRejection);
    // The topic is public, so anything can be in it.
    if (rejections.length < records.length)
      logger.warn('The rejected topic holds records that Fenceline did not write');
    if (rejections.length > 0) await runtime.history.writeRejections(rejections);
  },
};

async function writeBlocks(
  kind: 'positions' | 'alerts',
  { records }: Batch,
  context: Context,
): Promise<void> {
  const { history, log } = context.runtime;
  let blocks: Uint8Array[] = [];
  async function flush(): Promise<void> {
    if (blocks.length === 0) return;
    const refused = await (kind === 'positions'
      ? history.writePositions(blocks)
      : history.writeAlerts(blocks));
    blocks = [];
    if (refused.length === 0) return;
    const rejections = refused.map(({ id, item, reason }) => {
      const { vehicleId, owner } = item;
      const input = JSON.stringify(item);
      const receivedAtMs = timeOfId(id) || Date.now();
      return rejectionRecord(context, {
        reason,
        origin: 'history',
        input,
        vehicleId,
        owner,
        receivedAtMs,
        serial: id,
      });
    });
    await log.append(rejections);
  }

  for (const { value } of records) {
    if (value && kindOf(value) === kind) blocks.push(value);
    if (!value || kindOf(value) !== 'erasure') continue;
    await flush();
    // An erasure takes the vehicle's rejected inputs too, so those that came before it must be there to be taken.
    if (kind === 'positions') await awaitBarrier(context, BARRIERS.rejectionsWritten, MAX_REJECTED_WAIT_MS);
    await history.erase(kind, unpackErasure(value));
  }
  await flush();
}

function isRejection(value: unknown): value is Rejection {
  return fitsSchema(Rejection, value) && Date.parse((value as Rejection).receivedAt) >= 0;
}
