import { Kafka, logLevel, Partitioners } from 'kafkajs';

/** A user's own Kafka client, which knows only the public topics. */
export async function connectKafkaUser(environment: Record<string, string>, producerOptions = {}) {
  const kafka = new Kafka({
    brokers: environment.FENCELINE_KAFKA_BROKERS.split(','),
    logLevel: logLevel.NOTHING,
  });
  const nameOf = (topic: string) => `${environment.FENCELINE_PREFIX}.${topic}`;
  // Not the partitioner that Fenceline uses, since users may have any.
  const producer = kafka.producer({ createPartitioner: Partitioners.LegacyPartitioner, ...producerOptions });
  await producer.connect();
  const clients = [producer];
  return {
    /** Takes pairs of key and value. A value that is no string, buffer or null goes as JSON. */
    async produce(topic: string, records: [string | null, unknown][]) {
      const messages = records.map(([key, value]) => ({
        key,
        value:
          value === null || typeof value === 'string' || Buffer.isBuffer(value)
            ? value
            : JSON.stringify(value),
      }));
      await producer.send({ topic: nameOf(topic), messages });
    },
    /** Gives an array in which the topic's records gather, from its start. */
    async consume(topic: string) {
      const consumer = kafka.consumer({
        groupId: `${nameOf(topic)}-user-${clients.length}`,
        maxWaitTimeInMs: 200,
      });
      clients.push(consumer);
      const records = [];
      await consumer.subscribe({ topic: nameOf(topic), fromBeginning: true });
      await consumer.run({
        async eachBatch({ batch }) {
          for (const { key, value } of batch.messages)
            records.push({ key: String(key), value: JSON.parse(value) });
        },
      });
      return records;
    },
    close: () => Promise.all(clients.map((client) => client.disconnect())),
  };
}
