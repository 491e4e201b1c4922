import { ROLES } from '../../schemas/settings.ts';
import { PUBLIC_TOPICS } from '../../schemas/topics.ts';
import { DEFAULT_STOP_RULE } from '../../schemas/trip.ts';

export const DEFAULT_PORT = 4700;

/** A setting. `--kafka-brokers` is also `FENCELINE_KAFKA_BROKERS`, and so on. */
export interface SettingOption {
  name: string;
  /** What it takes; a switch takes nothing. */
  value?: string;
  help: string;
  fallback?: string;
}

/** `replay` takes these too. */
export const STOP_OPTIONS: readonly SettingOption[] = [
  {
    name: 'stop-seconds',
    value: 'seconds',
    help: 'the shortest stop',
    fallback: String(DEFAULT_STOP_RULE.seconds),
  },
  {
    name: 'stop-meters',
    value: 'meters',
    help: 'how far a stopped vehicle may move',
    fallback: String(DEFAULT_STOP_RULE.meters),
  },
];

const SOURCE_OPTIONS: readonly SettingOption[] = [
  {
    name: 'mqtt-url',
    value: 'url',
    help: 'a broker: mqtt://user:password@host, or mqtts://, ws:// or wss://',
  },
  { name: 'mqtt-topic', value: 'list', help: 'the topics that carry positions, such as owntracks/#' },
  { name: 'mqtt-version', value: 'version', help: '5 or 3.1.1', fallback: '5' },
  { name: 'mqtt-client-id', value: 'id', help: 'without it, one is made and kept with the data' },
  { name: 'mqtt-sessions', value: 'count', help: 'that share the topics, on a cluster', fallback: '1' },
  { name: 'mqtt-alert-topic', value: 'topic', help: 'alerts go below it', fallback: 'fenceline/alerts' },
  { name: 'mqtt-ca-file', value: 'file', help: 'PEM certificates to trust for the broker' },
  { name: 'mqtt-cert-file', value: 'file', help: 'a PEM client certificate' },
  { name: 'mqtt-key-file', value: 'file', help: "the certificate's PEM key" },
  { name: 'gtfs-realtime-url', value: 'url', help: 'a feed of vehicle positions, to poll' },
  { name: 'gtfs-realtime-header', value: 'header', help: 'for its key, such as "x-api-key: KEY"' },
  { name: 'gtfs-realtime-seconds', value: 'seconds', help: 'between polls', fallback: '15' },
];

export const SERVER_OPTIONS: readonly SettingOption[] = [
  { name: 'port', value: 'number', help: '0 picks a free one', fallback: String(DEFAULT_PORT) },
  { name: 'host', value: 'address', help: 'to listen on', fallback: '127.0.0.1' },
  {
    name: 'data',
    value: 'folder',
    help: 'where the embedded runtime keeps everything',
    fallback: 'fenceline-data',
  },
  { name: 'roles', value: 'list', help: `what this process runs, on a cluster: any of ${ROLES.join(', ')}` },
  { name: 'admin-key', value: 'key', help: 'without it, one is made and shown once' },
  {
    name: 'cors-origins',
    value: 'list',
    help: 'sites whose pages may call the API, such as https://app.example.com, or *',
  },
  { name: 'time-zone', value: 'zone', help: 'for times that name none, and for messages', fallback: 'UTC' },
  { name: 'mapping', value: 'file', help: 'how to read positions of another shape: a JSON file, or traccar' },
  { name: 'order-mapping', value: 'file', help: 'the same for the orders topic' },
  ...SOURCE_OPTIONS,
  { name: 'retention-days', value: 'days', help: 'delete older history; without it nothing is deleted' },
  ...STOP_OPTIONS,
  { name: 'courier-max-age-seconds', value: 'seconds', help: 'how fresh a courier must be', fallback: '120' },
  { name: 'map-style-url', value: 'url', help: 'a MapLibre style for the base map' },
  { name: 'public-url', value: 'url', help: 'where users reach the map, for links to it' },
  { name: 'log-level', value: 'level', help: 'debug, info, warn, error or silent', fallback: 'info' },
];

export const DELIVERY_OPTIONS: readonly SettingOption[] = [
  { name: 'twilio-account-sid', value: 'sid', help: 'for SMS' },
  { name: 'twilio-auth-token', value: 'token', help: 'for SMS' },
  { name: 'twilio-api-key', value: 'sid', help: 'an API key, in place of the auth token' },
  { name: 'twilio-api-secret', value: 'secret', help: "the API key's secret" },
  { name: 'twilio-from', value: 'number', help: 'the sender of texts' },
  { name: 'twilio-url', value: 'url', help: "the API's base", fallback: 'https://api.twilio.com' },
  { name: 'smtp-url', value: 'url', help: 'for e-mail, such as smtps://user:password@host' },
  { name: 'mail-from', value: 'address', help: 'the sender of e-mail' },
  {
    name: 'webhook-allow',
    value: 'list',
    help: 'private hosts, addresses or ranges that webhooks may reach',
  },
  {
    name: 'recipient-cap-per-hour',
    value: 'count',
    help: 'texts, or e-mails, to one recipient; urgent ones are counted apart',
    fallback: '20',
  },
  {
    name: 'owner-cap-per-hour',
    value: 'count',
    help: "texts, or e-mails, from one owner's fences",
    fallback: '200',
  },
];

export const KAFKA_OPTIONS: readonly SettingOption[] = [
  { name: 'kafka-brokers', value: 'list', help: 'host:port of one or more' },
  { name: 'prefix', value: 'name', help: 'of topics, groups, indices and Redis keys', fallback: 'fenceline' },
  { name: 'kafka-tls', help: 'connect to Kafka with TLS' },
  {
    name: 'kafka-sasl-mechanism',
    value: 'name',
    help: 'plain, scram-sha-256 or scram-sha-512',
    fallback: 'plain',
  },
  { name: 'kafka-username', value: 'name', help: 'for SASL' },
  { name: 'kafka-password', value: 'password', help: 'for SASL' },
  { name: 'kafka-cert-file', value: 'file', help: 'a PEM client certificate; it turns TLS on' },
  { name: 'kafka-key-file', value: 'file', help: "the certificate's PEM key" },
  { name: 'kafka-key-password', value: 'password', help: 'if the key is encrypted' },
  { name: 'kafka-oauth-token-url', value: 'url', help: 'for SASL OAUTHBEARER, with client credentials' },
  { name: 'kafka-oauth-client-id', value: 'id', help: 'for OAuth' },
  { name: 'kafka-oauth-client-secret', value: 'secret', help: 'for OAuth' },
  { name: 'kafka-oauth-scope', value: 'scope', help: 'to ask for' },
  { name: 'kafka-oauth-extensions', value: 'list', help: 'name=value pairs for the brokers' },
  { name: 'schema-registry-url', value: 'url', help: 'for Avro, Protobuf and JSON Schema records' },
  { name: 'schema-registry-username', value: 'name', help: 'or an API key' },
  { name: 'schema-registry-password', value: 'password', help: "or the API key's secret" },
  { name: 'avro-schema', value: 'file', help: 'for positions in Avro with no registry' },
  { name: 'proto', value: 'file', help: 'for positions in Protobuf with no registry: FILE or FILE#Message' },
  { name: 'order-avro-schema', value: 'file', help: 'as --avro-schema, for the orders topic' },
  { name: 'order-proto', value: 'file', help: 'as --proto, for the orders topic' },
  {
    name: 'ca-file',
    value: 'file',
    help: 'PEM certificates to trust for Kafka, the schema registry, Redis and Elasticsearch',
  },
  ...Object.keys(PUBLIC_TOPICS).map((topic) => ({
    name: `topic-${topic}`,
    value: 'name',
    help: `in place of PREFIX.${topic}`,
  })),
];

export const CLUSTER_OPTIONS: readonly SettingOption[] = [
  ...KAFKA_OPTIONS,
  {
    name: 'kafka-partitions',
    value: 'count',
    help: 'for topics made at set-up; fixed from then on',
    fallback: '6',
  },
  {
    name: 'kafka-session-seconds',
    value: 'seconds',
    help: 'until a dead worker is replaced',
    fallback: '10',
  },
  {
    name: 'start-at',
    value: 'place',
    help: 'where a first start joins the telemetry and orders topics: earliest, latest or a time',
    fallback: 'earliest',
  },
  { name: 'redis-url', value: 'url', help: 'redis://:password@host:6379, or rediss:// for TLS' },
  {
    name: 'redis-sentinels',
    value: 'list',
    help: "host:port of each; the host in --redis-url is then the master's name",
  },
  { name: 'redis-sentinel-username', value: 'name', help: 'if the sentinels have users' },
  { name: 'redis-sentinel-password', value: 'password', help: 'if the sentinels ask for one' },
  { name: 'elasticsearch-url', value: 'url', help: 'http(s)://user:password@host:9200' },
  { name: 'elasticsearch-api-key', value: 'key', help: 'in place of a password' },
  {
    name: 'index-period',
    value: 'period',
    help: 'a positions index for each month or day',
    fallback: 'month',
  },
  { name: 'kibana-url', value: 'url', help: 'where setup puts the dashboards' },
];

export const ALL_OPTIONS: readonly SettingOption[] = [
  ...SERVER_OPTIONS,
  ...DELIVERY_OPTIONS,
  ...CLUSTER_OPTIONS,
];

export function variableOf(name: string): string {
  return `FENCELINE_${name.toUpperCase().replaceAll('-', '_')}`;
}
