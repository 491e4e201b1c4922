import type { DeliveryRecord } from '../../schemas/delivery.ts';
import type { Job, Jobs } from '../ports/jobs.ts';
import { type Route, routeOf } from './lanes.ts';

export const DELIVERY_QUEUE = 'deliveries';

/** A job only points at its record, which says whether there is anything left to do. */
export interface Errand extends Route {
  deliveryId: string;
  round: number;
}

/** Gives each pending record a job, unless it has one. */
export async function enqueue(jobs: Jobs, records: readonly DeliveryRecord[]): Promise<void> {
  const pending = records.filter((record) => record.status === 'pending');
  if (pending.length > 0) await jobs.schedule(DELIVERY_QUEUE, pending.map(jobFor));
}

function jobFor(record: DeliveryRecord): Job {
  const { number, dueAtMs } = record.round;
  const errand: Errand = { deliveryId: record.id, round: number, ...routeOf(record) };
  // With the round in its id, a new job is not mistaken for the old one that is just ending.
  return { id: `${record.id}/${number}`, dueAtMs, payload: JSON.stringify(errand) };
}
