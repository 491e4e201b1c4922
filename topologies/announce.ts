import type { Batch, OutgoingRecord } from '../pipeline/ports/log.ts';
import { AlertRow, unpackAlerts } from '../pipeline/stream/blocks/alert-block.ts';
import { showAlert } from '../pipeline/stream/blocks/alert-view.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

const ALERTS_PER_APPEND = 8192;

/** Writes each alert as JSON to the topic that users consume. */
export const announce: StatelessTopology = {
  ...STAGES.announce,

  async handle({ records }: Batch, { runtime: { log } }: Context): Promise<void> {
    const row = new AlertRow();
    let outputs: OutgoingRecord[] = [];
    for (const { value } of records) {
      if (!value || kindOf(value) !== 'alerts') continue;
      const block = unpackAlerts(value);
      for (let index = 0; index < block.rowCount; index++) {
        const alert = showAlert(row.read(block, index));
        outputs.push({ topic: 'alerts', key: alert.vehicleId, value: JSON.stringify(alert) });
      }
      if (outputs.length < ALERTS_PER_APPEND) continue;
      await log.append(outputs);
      outputs = [];
    }
    if (outputs.length > 0) await log.append(outputs);
  },
};
