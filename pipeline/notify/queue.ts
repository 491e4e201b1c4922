import type { DeliveryRecord } from '../../schemas/delivery.ts';
import type { Job, Jobs } from '../ports/jobs.ts';
import { type BulkheadKeys, bulkheadKeysOf } from './bulkheads.ts';
import { OwnerPriorities } from './owner-priorities.ts';
import { ownerOf } from './records.ts';
import { isUrgent } from './routing.ts';

/** Each has workers of its own, so an urgent message never waits behind routine ones. */
export const QUEUES = { urgent: 'urgent-deliveries', routine: 'deliveries' } as const;
export type Queue = (typeof QUEUES)[keyof typeof QUEUES];

/** A job only points at its record. The record says whether there is anything left to do. */
export interface JobPayload extends BulkheadKeys {
  deliveryId: string;
  round: number;
}

const prioritiesByJobs = new WeakMap<Jobs, OwnerPriorities>();

/** Gives each pending record a job, unless it has one. */
export async function enqueue(jobs: Jobs, records: readonly DeliveryRecord[]): Promise<void> {
  const priorities = prioritiesByJobs.get(jobs) ?? new OwnerPriorities();
  prioritiesByJobs.set(jobs, priorities);
  for (const queue of Object.values(QUEUES)) {
    const pending = records.filter((record) => record.status === 'pending' && queueOf(record) === queue);
    if (pending.length > 0)
      await jobs.schedule(
        queue,
        pending.map((record) => jobFor(record, priorities)),
      );
  }
}

/** A `clear` queues with the breaches. If the next breach overtook it, the last message would be a false all-clear. */
export function queueOf({ alert: { type } }: DeliveryRecord): Queue {
  return isUrgent(type) || type === 'clear' ? QUEUES.urgent : QUEUES.routine;
}

function jobFor(record: DeliveryRecord, priorities: OwnerPriorities): Job {
  const { number, dueAtMs } = record.round;
  const payload: JobPayload = { deliveryId: record.id, round: number, ...bulkheadKeysOf(record) };
  const priority = priorities.next(`${queueOf(record)} ${ownerOf(record)}`);
  // With the round in its id, a new job is not mistaken for the old one that is just ending.
  return { id: `${record.id}/${number}`, dueAtMs, payload: JSON.stringify(payload), priority };
}
