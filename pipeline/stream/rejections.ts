import { NO_OWNER } from '../../schemas/keys.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { derivedId } from '../../schemas/records/ids.ts';
import type { Rejection } from '../../schemas/rejection.ts';
import type { Topic } from '../../schemas/topics.ts';
import type { LogRecord, OutgoingRecord } from '../ports/log.ts';
import type { Context } from './context.ts';
import { counter } from './stage-metrics.ts';

export interface RefusedInput extends Pick<Rejection, 'reason' | 'origin' | 'input' | 'vehicleId' | 'owner'> {
  receivedAtMs: number;
  /** Tells it from other inputs with the same origin and time. Seeing the same input again must give the same. */
  serial: string | number;
}

/** A record for the `rejected` topic. What comes from the input is cut short, so that Kafka takes the record. */
export function rejectionRecord(context: Context, refused: RefusedInput): OutgoingRecord {
  const { reason, origin, input, vehicleId, owner, receivedAtMs, serial } = refused;
  const rejection: Rejection = {
    id: derivedId(receivedAtMs, origin, serial),
    reason: reason.slice(0, LIMITS.rejectedInputBytes),
    origin,
    input: input.slice(0, LIMITS.rejectedInputBytes),
    vehicleId: vehicleId?.slice(0, LIMITS.rejectedInputBytes),
    owner: owner === NO_OWNER ? undefined : owner,
    receivedAt: new Date(receivedAtMs).toISOString(),
  };
  counter(context.metrics, 'fenceline_rejected_total', 'Inputs refused').inc();
  return { topic: 'rejected', key: rejection.id, value: JSON.stringify(rejection) };
}

/** The origin and time of a record from one of the users' topics, which stay the same if it is read again. */
export function kafkaSource(
  context: Context,
  topic: Topic,
  partition: number,
  record: LogRecord,
): Pick<RefusedInput, 'origin' | 'receivedAtMs'> {
  return {
    origin: `kafka:${context.runtime.log.nameOf(topic)}/${partition}@${record.offset}`,
    // The producer sets a record's time, and may set nonsense.
    receivedAtMs: Math.max(0, Math.min(record.timeMs, Date.now())),
  };
}
