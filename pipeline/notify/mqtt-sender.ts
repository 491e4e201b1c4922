import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { ErrorWithReasonCode, type MqttClient } from 'mqtt';
import type { Destination } from '../../schemas/fence.ts';
import type { MqttSettings } from '../../schemas/settings.ts';
import { connectToBroker } from '../stream/mqtt-client.ts';
import type { Message } from './message.ts';
import type { Outcome, Sender } from './sender.ts';

interface Link {
  client: MqttClient;
  connected: Promise<unknown>;
  /** What rejects each attempt under way. */
  waiting: Set<(error: Error) => void>;
  unacknowledged: Set<Promise<unknown>>;
}

/** Publishes at QoS 1. It keeps nothing for a broker that is away, since the delivery's own retries do that. */
export function mqttSender(settings: MqttSettings): Sender {
  let link: Link | undefined;

  function drop(dropped: Link | undefined, error: Error): void {
    if (link === dropped) link = undefined;
    for (const reject of dropped?.waiting ?? []) reject(error);
    dropped?.client.end(true);
  }

  function connect(): Link {
    const clientId = `${settings.clientId ?? 'fenceline'}-${randomBytes(6).toString('hex')}`;
    const client = connectToBroker(settings, { clientId, reconnectPeriod: 0 });
    const made: Link = {
      client,
      connected: once(client as never, 'connect'),
      waiting: new Set(),
      unacknowledged: new Set(),
    };
    client.on('error', (error) => drop(made, error));
    client.on('close', () => drop(made, Object.assign(new Error('Closed'), { code: 'ECONNRESET' })));
    return made;
  }

  return {
    async send(destination: Destination, message: Message, signal: AbortSignal): Promise<Outcome> {
      link ??= connect();
      const used = link;
      const topic = topicOf(settings, message.owner, destination.mqtt ?? '');
      const body = JSON.stringify({ ...message.data, message: message.text, deliveryId: message.id });
      let reject!: (error: Error) => void;
      // A broker that does not answer one attempt is not tried on the same connection again.
      const giveUp = (): void => drop(used, signal.reason);
      signal.addEventListener('abort', giveUp);
      try {
        await new Promise((resolve, fail) => {
          reject = fail;
          used.waiting.add(fail);
          publish(used, topic, body).then(resolve, fail);
        });
        return { outcome: 'delivered' };
      } catch (error) {
        if (!(error instanceof ErrorWithReasonCode)) throw error;
        return {
          outcome: 'failed',
          statusCode: error.code,
          reason: `The broker answered: ${error.message}.`,
        };
      } finally {
        used.waiting.delete(reject);
        signal.removeEventListener('abort', giveUp);
      }
    },
    close: async () => drop(link, new Error('Closed')),
  };
}

/** The client does not keep to the broker's limit of messages in flight, and a broker may disconnect it for that. */
async function publish(
  { client, connected, unacknowledged }: Link,
  topic: string,
  body: string,
): Promise<void> {
  await connected;
  while (unacknowledged.size >= (client.serverProperties?.receiveMaximum ?? Infinity)) {
    await Promise.race(unacknowledged).catch(() => {});
  }
  const sent: Promise<unknown> = client
    .publishAsync(topic, body, { qos: 1 })
    .finally(() => unacknowledged.delete(sent));
  unacknowledged.add(sent);
  await sent;
}

/** Each owner has a branch of its own. Its name is escaped, so that it is one level whatever it holds. */
function topicOf({ alertTopic }: MqttSettings, owner: string | undefined, topic: string): string {
  return `${alertTopic}/${owner ? `owners/${encodeURIComponent(owner)}` : 'admin'}/${topic}`;
}
