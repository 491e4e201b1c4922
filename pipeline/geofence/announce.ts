import { Pacer } from '../concurrency/pacer.ts';
import type { Batch, OutgoingRecord } from '../ports/log.ts';
import { AlertRow } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import type { Context } from '../stream/context.ts';
import type { PackedMessage } from '../stream/messages.ts';

/** An append is encoded in one go, and other stages' writes to the same broker wait for it. */
const ALERTS_PER_APPEND = 1000;
const STEPS_PER_ALERT = 4;

/** Writes each alert as JSON to the `alerts` topic. */
export async function announceAlerts(
  { records }: Batch<PackedMessage>,
  { runtime: { log } }: Context,
): Promise<void> {
  const row = new AlertRow();
  const pacer = new Pacer();
  const outputs: OutgoingRecord[] = [];
  for (const message of records) {
    if (message.kind !== 'alerts') continue;
    const block = message.unpack();
    for (let index = 0; index < block.rowCount; index++) {
      if (row.read(block, index).skipsFeeds) continue;
      const alert = showAlert(row);
      outputs.push({ topic: 'alerts', key: alert.vehicleId, value: JSON.stringify(alert) });
      if (outputs.length >= ALERTS_PER_APPEND) await log.append(outputs.splice(0));
      if (pacer.isDue(STEPS_PER_ALERT)) await pacer.pause();
    }
  }
  if (outputs.length > 0) await log.append(outputs);
}
