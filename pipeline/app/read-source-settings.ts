import type { GtfsRealtimeSettings, MqttSettings } from '../../schemas/settings.ts';
import { type GivenOptions, refuse } from './given-options.ts';

/** Wildcards stand for whole levels, and `#` comes last. */
const TOPIC_FILTER = /^(([^/+#]*|\+)\/)*([^/+#]*|\+|#)$/;

export function readMqttSettings(given: GivenOptions): MqttSettings | undefined {
  const url = given.url('mqtt-url', ['mqtt', 'mqtts', 'ws', 'wss']);
  // Not `list`, since a topic may hold spaces.
  const topics = (given.optional('mqtt-topic') ?? '').split(',').flatMap((topic) => topic.trim() || []);
  if (url === undefined) {
    if (topics.length > 0) throw refuse('mqtt-topic', 'also needs --mqtt-url');
    return undefined;
  }
  const alertTopic = given.text('mqtt-alert-topic').replace(/\/+$/, '');
  if (!/^[^$+#][^+#]*$/.test(alertTopic)) {
    throw refuse('mqtt-alert-topic', 'must be a topic with no wildcard, such as fenceline/alerts');
  }
  for (const topic of topics) checkFilter(topic, alertTopic);
  const hasCertificate = given.hasAll(['mqtt-cert-file', 'mqtt-key-file'], 'A client certificate for MQTT');
  const ca = given.fileText('mqtt-ca-file');
  if ((hasCertificate || ca !== undefined) && !/^(mqtts|wss):/i.test(url)) {
    throw refuse('mqtt-url', 'must start with mqtts:// or wss://, since certificates are given');
  }
  return {
    url,
    version: given.oneOf('mqtt-version', ['5', '3.1.1']),
    tls: { ca, cert: given.fileText('mqtt-cert-file'), key: given.fileText('mqtt-key-file') },
    topics,
    clientId: given.optional('mqtt-client-id'),
    sessionCount: given.whole('mqtt-sessions', 1, 64),
    alertTopic,
  };
}

function checkFilter(topic: string, alertTopic: string): void {
  if (!TOPIC_FILTER.test(topic)) {
    throw refuse('mqtt-topic', `has "${topic}", but + and # must each be a whole level, and # the last`);
  }
  if (topic.startsWith('$share/')) {
    throw refuse('mqtt-topic', 'must be given without $share/GROUP/. Use --mqtt-sessions to share it');
  }
  if (topic.startsWith(`${alertTopic}/`)) {
    throw refuse('mqtt-topic', `has "${topic}", where alerts are published. Change --mqtt-alert-topic`);
  }
}

export function readGtfsRealtimeSettings(given: GivenOptions): GtfsRealtimeSettings | undefined {
  const url = given.url('gtfs-realtime-url', ['http', 'https']);
  const header = given.optional('gtfs-realtime-header');
  if (url === undefined) {
    if (header !== undefined) throw refuse('gtfs-realtime-header', 'also needs --gtfs-realtime-url');
    return undefined;
  }
  const [, name, value] = /^([\w-]+): *([ -~]+)$/.exec(header?.trim() ?? '') ?? [];
  if (header !== undefined && !name) {
    throw refuse('gtfs-realtime-header', 'must be a name, a colon and a value, such as "x-api-key: KEY"');
  }
  return {
    url,
    headers: name ? { [name]: value } : {},
    intervalMs: 1000 * given.number('gtfs-realtime-seconds', 1, 3600),
  };
}
