import { partitionPositions } from '../blocks/partitioning.ts';
import type { PositionBlock } from '../blocks/position-block.ts';
import type { OutgoingRecord } from '../ports/log.ts';
import type { Context } from './context.ts';
import { type RefusedInput, rejectionRecord } from './rejections.ts';
import { counter } from './stage-metrics.ts';

/** Appends what was read, from HTTP or from Kafka, and resolves once it is durable. */
export async function takeIn(
  context: Context,
  block: PositionBlock,
  refused: readonly RefusedInput[],
): Promise<void> {
  const { log } = context.runtime;
  const records: OutgoingRecord[] = partitionPositions(block, log.partitionCount('positions'));
  for (const input of refused) records.push(rejectionRecord(context, input));
  if (records.length > 0) await log.append(records);
  counter(context.metrics, 'fenceline_positions_accepted_total', 'Positions accepted').inc(block.rowCount);
}
