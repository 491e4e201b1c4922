import { VISITS } from '../../schemas/records/visit.ts';
import type { OutgoingRecord } from '../ports/log.ts';
import type { AlertMetrics } from '../stream/alert-metrics.ts';
import { packAlerts } from '../stream/blocks/alert-block.ts';
import { packBlocks, recycleColumns } from '../stream/blocks/column-writer.ts';
import type { Alerts } from './alerts.ts';

/** The visits that were revised and the alerts that were raised since the last call, for a partition of `events`. */
export function takeAlertRecords(alerts: Alerts, partition: number, metrics: AlertMetrics): OutgoingRecord[] {
  const records: OutgoingRecord[] = [];
  for (const value of packBlocks(VISITS, alerts.revisedVisits))
    records.push({ topic: 'events', partition, value });
  for (const block of alerts.take()) {
    records.push({ topic: 'events', partition, value: packAlerts(block), weight: block.rowCount });
    metrics.noteAlerts(block);
    recycleColumns(block.columns.timeMs);
  }
  return records;
}
