import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../../schemas/limits.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import type { MqttSettings, Settings } from '../../../schemas/settings.ts';
import type { Context } from '../../stream/context.ts';
import { parseJson } from '../../text/json-text.ts';
import { type Connection, connectedSinceMs } from '../connections.ts';
import { readOwnTracks, vehicleOfTopic } from '../devices.ts';
import type { PositionReader } from '../position-reader.ts';
import { receive, type Source } from '../source.ts';

export interface MqttMessage {
  topic: string;
  payload: Buffer;
  /** Set if the broker sent it from memory, because we subscribed. */
  retain: boolean;
}

const NAME = 'mqtt';
/** Others publish commands and cards below a phone's topic, so these say nothing of the phone. */
const NOT_FROM_PHONE = /^owntracks\/[^/]+\/[^/]+\/(cmd|info)$/;

const decoder = new TextDecoder();

export const MQTT: Source<MqttMessage> = {
  // A message is acknowledged only once it is in the log. Until then the broker keeps it.
  backlog: [],
  name: NAME,
  listeningSinceMs: (context) => connectedSinceMs(context, NAME),

  read(message: MqttMessage, reader: PositionReader): void {
    const { topic, payload } = message;
    if (payload.length > LIMITS.bodyBytes) {
      reader.reject(`a message may be ${LIMITS.bodyBytes / 2 ** 20} MiB`, '');
      return;
    }
    const text = decoder.decode(payload).trim();
    try {
      if (isOwnTracks(message)) readOwnTracks(parseJson(text), vehicleOfTopic(topic), reader);
      else reader.addText(text, { key: topic });
    } catch (error) {
      // The broker would send a refused message again for ever.
      if (!(error instanceof Refusal)) throw error;
      reader.reject(error.message, text);
    }
  },

  trace: ({ topic }) => ({
    origin: `mqtt:${topic.slice(0, LIMITS.nameLength)}`,
    receivedAtMs: Date.now(),
    id: randomUUID(),
  }),
};

export function mqttConnections({ mqtt, cluster }: Settings): Connection[] {
  if (!mqtt?.topics.length) return [];
  const settings = { ...mqtt, sessionCount: cluster ? mqtt.sessionCount : 1 };
  return Array.from({ length: settings.sessionCount }, (_, index) => ({
    source: NAME,
    number: index + 1,
    async open(context) {
      const { openSession } = await import('./mqtt-session.ts');
      return openSession(context, settings, index + 1, (messages) => takeIn(context, settings, messages));
    },
  }));
}

async function takeIn(context: Context, { alertTopic }: MqttSettings, all: MqttMessage[]): Promise<void> {
  // A retained message is old news, and an empty one only clears it. A wide filter also brings our own alerts back.
  const messages = all.filter(
    ({ topic, payload, retain }) =>
      !retain && payload.length > 0 && !topic.startsWith(`${alertTopic}/`) && !NOT_FROM_PHONE.test(topic),
  );
  const others = messages.filter((message) => !isOwnTracks(message));
  await Promise.all([
    receive(context, MQTT, messages.filter(isOwnTracks), { reading: { mapping: undefined } }),
    receive(context, MQTT, others, {}),
  ]);
}

function isOwnTracks({ topic }: MqttMessage): boolean {
  return topic.startsWith('owntracks/');
}
