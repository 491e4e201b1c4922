import { Refusal } from '../../schemas/refusal.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { Brokers } from '../runtime/cluster/kafka/brokers.ts';
import { partitionOfKey } from '../runtime/cluster/kafka/key-partition.ts';
import { Producer } from '../runtime/cluster/kafka/producer.ts';
import { topicNames } from '../runtime/cluster/kafka/topic-names.ts';
import { createLogger } from './logger.ts';

export interface TelemetryProducer {
  topic: string;
  send(records: readonly { key: string; value: string }[]): Promise<void>;
  close(): void;
}

/** Writes to the telemetry topic as a device would, with no need of Redis or Elasticsearch. */
export async function openTelemetryProducer(settings: ClusterSettings): Promise<TelemetryProducer> {
  const topic = topicNames(settings).telemetry;
  const brokers = new Brokers(settings, [topic], createLogger('error'));
  const producer = new Producer(brokers);
  const close = (): void => {
    producer.close();
    brokers.close();
  };
  try {
    await brokers.refresh();
    const count = brokers.partitionCount(topic);
    if (count === 0)
      throw new Refusal('not-found', `Kafka has no topic ${topic}. Run "fenceline setup" first.`);
    return {
      topic,
      send: (records) =>
        producer.send(
          records.map(({ key, value }) => ({ topic, partition: partitionOfKey(key, count), key, value })),
        ),
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}
