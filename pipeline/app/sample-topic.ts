import { Refusal } from '../../schemas/refusal.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import type { Batch, LogRecord } from '../ports/log.ts';
import { Brokers } from '../runtime/cluster/kafka/brokers.ts';
import { startFollower } from '../runtime/cluster/kafka/follower.ts';
import { createLogger } from './logger.ts';

export interface SampledRecord extends LogRecord {
  partition: number;
}

/** Up to `limit` of the oldest records of any topic. It joins no group, and so moves nobody's offsets. */
export async function sampleTopic(
  settings: ClusterSettings,
  topic: string,
  limit: number,
): Promise<SampledRecord[]> {
  const brokers = new Brokers(settings, [topic], createLogger('error'));
  try {
    await brokers.refresh();
    if (brokers.partitionCount(topic) === 0) throw new Refusal('not-found', `Kafka has no topic ${topic}.`);
    const sample: SampledRecord[] = [];
    let onFull = (): void => {};
    const full = new Promise<void>((resolve) => {
      onFull = resolve;
    });
    const handle = async ({ partition, records }: Batch): Promise<void> => {
      for (const record of records.slice(0, limit - sample.length)) sample.push({ ...record, partition });
      if (sample.length === limit) onFull();
    };
    const follower = await startFollower(brokers, topic, { from: 'start', handle });
    await Promise.race([full, follower.catchUp()]).finally(() => follower.stop());
    return sample;
  } finally {
    brokers.close();
  }
}
