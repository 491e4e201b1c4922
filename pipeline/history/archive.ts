import { RECORDS } from '../../schemas/records/all.ts';
import { timeOfId } from '../../schemas/records/ids.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import { REJECTIONS, RejectionRow } from '../../schemas/records/rejection.ts';
import type { Rejection } from '../../schemas/rejection.ts';
import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import { recordNameOf } from '../stream/blocks/codec.ts';
import { packRows } from '../stream/blocks/column-writer.ts';
import type { Context } from '../stream/context.ts';
import type { PackedMessage } from '../stream/messages.ts';
import { rejectionRecord } from '../stream/rejections.ts';
import type { Confirm } from '../stream/topology.ts';
import { DAY_MS } from '../text/day.ts';

const RETENTION_INTERVAL_MS = 10 * 60_000;
const MAX_REJECTED_WAIT_MS = 30_000;

/** Writes a topic's blocks to the history, whatever their record, and carries out its erasures in their turn. */
export async function archiveBlocks(
  context: Context,
  topic: RecordType['erasedOn'],
  messages: readonly PackedMessage[],
  confirm?: Confirm,
): Promise<void> {
  const erased = RECORDS.filter(({ erasedOn }) => erasedOn === topic);
  let run: { name: string; blocks: Uint8Array[] } | undefined;
  for (const message of messages) {
    const { value } = message;
    const name = recordNameOf(value);
    const isErasure = message.kind === 'erasure';
    if (run && (isErasure || (name !== undefined && name !== run.name))) {
      await write(context, run.name, run.blocks, confirm);
      run = undefined;
    }
    if (name !== undefined) {
      run ??= { name, blocks: [] };
      run.blocks.push(value);
    }
    if (!isErasure) continue;
    // Rejections come by a topic of their own. Those from before the erasure must be stored, or they would outlive it.
    if (erased.includes(REJECTIONS))
      await awaitBarrier(context, BARRIERS.rejectionsWritten, MAX_REJECTED_WAIT_MS);
    const records = message.content.ofPairs ? erased.filter(({ fields }) => fields.aroundVehicleId) : erased;
    await context.runtime.history.erase(records, message.content, confirm);
  }
  if (run) await write(context, run.name, run.blocks, confirm);
}

export async function archiveRejections(
  { runtime, logger }: Context,
  rejections: readonly Rejection[],
  confirm?: Confirm,
): Promise<void> {
  if (rejections.length === 0) return;
  const block = packRows(REJECTIONS, rejections.map(RejectionRow.of));
  for (const { reason } of await runtime.history.write(REJECTIONS, [block], confirm))
    logger.error({ reason }, 'The history refused a rejected input: it is on the rejected topic only');
}

/** Drops what has outlived its retention, now and then. */
export async function startRetention({
  settings: { retentionDays },
  runtime,
  logger,
}: Context): Promise<Stop> {
  if (retentionDays === undefined) return async () => {};
  return every(
    RETENTION_INTERVAL_MS,
    () => runtime.history.dropBefore(Date.now() - retentionDays * DAY_MS),
    logger,
  );
}

/** What the store refuses is listed among the rejected inputs. */
async function write(context: Context, name: string, blocks: Uint8Array[], confirm?: Confirm): Promise<void> {
  const { history, log } = context.runtime;
  const record = RECORDS.find((known) => known.name === name);
  if (!record)
    throw new Error(
      `A block of ${name} was written by a newer Fenceline. This one cannot store it: upgrade it.`,
    );
  const rejections = (await history.write(record, blocks, confirm)).map(({ id, item, reason }) =>
    rejectionRecord(context, {
      reason,
      origin: 'history',
      input: JSON.stringify(item),
      vehicleId: item.vehicleId,
      owner: item.owner,
      receivedAtMs: timeOfId(id) || Date.now(),
      serial: id,
    }),
  );
  if (rejections.length > 0) await log.append(rejections);
}
