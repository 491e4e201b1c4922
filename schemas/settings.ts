import type { Mapping } from './mapping.ts';
import type { PublicTopic } from './topics.ts';
import type { StopRule } from './trip.ts';

export const ROLES = [
  'api',
  'ingest',
  'geofence',
  'locate',
  'archive',
  'repair',
  'notify',
  'dispatch',
] as const;
export type Role = (typeof ROLES)[number];

export interface Settings {
  host: string;
  port: number;
  roles: readonly Role[];
  dataDirectory: string;
  adminKey?: string;
  logLevel: string;
  /** For times that name no zone, and for messages whose destination names none. */
  timeZone: string;
  mapping?: Mapping;
  orderMapping?: Mapping;
  retentionDays?: number;
  stopRule: StopRule;
  courierMaxAgeSeconds: number;
  mapStyleUrl?: string;
  /** Where users reach the map page. With it, a message links to its alert. */
  publicUrl?: string;
  /** The origins whose pages may call the API, or `*`. */
  corsOrigins: string[];
  /** Set by `fenceline demo`, whose map shows the simulator's town. */
  isDemo?: boolean;
  mqtt?: MqttSettings;
  gtfsRealtime?: GtfsRealtimeSettings;
  delivery: DeliverySettings;
  /** Present when the cluster runtime is selected. */
  cluster?: ClusterSettings;
}

export interface MqttSettings {
  /** Credentials go in the URL. */
  url: string;
  version: '5' | '3.1.1';
  /** In PEM. */
  tls: { ca?: string; cert?: string; key?: string };
  /** The filters of the topics that carry positions. With none, the broker only gets alerts. */
  topics: string[];
  clientId?: string;
  /** More than one share their subscriptions. */
  sessionCount: number;
  /** Alerts are published only below this. */
  alertTopic: string;
}

export interface GtfsRealtimeSettings {
  url: string;
  headers: Record<string, string>;
  intervalMs: number;
}

export interface DeliverySettings {
  mqtt?: MqttSettings;
  /** The login is an API key and its secret, or else the account's SID and its auth token. */
  twilio?: { accountSid: string; username: string; password: string; from: string; url: string };
  mail?: { smtpUrl: string; from: string };
  /** Private hosts, addresses or CIDR ranges that webhooks may reach. */
  webhookAllow: readonly string[];
  /** These cap texts and e-mails. Each channel is counted by itself, and so are urgent and routine messages. */
  recipientCapPerHour: number;
  ownerCapPerHour: number;
}

export interface ClusterSettings {
  prefix: string;
  kafka: KafkaSettings;
  schemaRegistry?: SchemaRegistrySettings;
  /** For records that are neither JSON nor in the registry's framing. */
  schemaFiles?: { telemetry?: SchemaFile; orders?: SchemaFile };
  /** Credentials go in the URLs. */
  redisUrl: string;
  /** With these, the host in `redisUrl` is the name under which they know the master. */
  redisSentinels?: { addresses: { host: string; port: number }[]; username?: string; password?: string };
  elasticsearchUrl: string;
  elasticsearchApiKey?: string;
  indexPeriod: 'month' | 'day';
  kibanaUrl?: string;
  /** PEM certificates to trust on TLS connections to any of the servers. */
  certificateAuthority?: string;
}

export interface KafkaSettings {
  brokers: string[];
  tls: boolean;
  /** In PEM, for brokers that ask a client for one. */
  clientCertificate?: { cert: string; key: string; passphrase?: string };
  sasl?: { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string };
  oauth?: OAuthSettings;
  /** Where a first start joins the users' topics of positions and orders, in place of their oldest records. */
  startAt?: 'latest' | { timeMs: number };
  /** For topics that set-up creates. */
  partitions: number;
  sessionTimeoutMs: number;
  /** In place of `PREFIX.TOPIC`. */
  topicNames: Partial<Record<PublicTopic, string>>;
}

export interface SchemaRegistrySettings {
  /** With no login in it, and no slash at its end. */
  url: string;
  /** `user:password` */
  login?: string;
}

export interface SchemaFile {
  format: 'AVRO' | 'PROTOBUF';
  path: string;
  /** Which of a .proto file's messages. */
  message?: string;
}

/** For SASL OAUTHBEARER, with OAuth's client credentials grant. */
export interface OAuthSettings {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  /** Sent to the brokers with the token. Confluent Cloud needs `logicalCluster` and `identityPoolId`. */
  extensions: Record<string, string>;
}
