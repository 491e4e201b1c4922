import {
  type ClusterSettings,
  type DeliverySettings,
  ROLES,
  type Role,
  type Settings,
} from '../../schemas/settings.ts';
import type { StopRule } from '../../schemas/trip.ts';
import { addressRule } from '../notify/address-rule.ts';
import { checkTimeZone } from '../text/time.ts';
import { GivenOptions, type OptionValues, refuse } from './given-options.ts';
import { loadMapping } from './load-mapping.ts';
import { readKafkaSettings } from './read-kafka-settings.ts';
import { readSchemaFile, readSchemaRegistry } from './read-schema-settings.ts';
import { readGtfsRealtimeSettings, readMqttSettings } from './read-source-settings.ts';

const HTTP = ['http', 'https'];

export function readSettings(values: OptionValues): Settings {
  const given = new GivenOptions(values);
  const isCluster = given.hasAll(['kafka-brokers', 'redis-url', 'elasticsearch-url'], 'The cluster runtime');
  checkTimeZone(given.text('time-zone'), '--time-zone');
  const [mapping, orderMapping] = [given.optional('mapping'), given.optional('order-mapping')];
  const mqtt = readMqttSettings(given);
  return {
    host: given.text('host'),
    port: given.whole('port', 0, 65_535),
    roles: readRoles(given, isCluster),
    dataDirectory: given.text('data'),
    adminKey: given.optional('admin-key'),
    logLevel: given.oneOf('log-level', ['debug', 'info', 'warn', 'error', 'silent']),
    timeZone: given.text('time-zone'),
    mapping: mapping === undefined ? undefined : loadMapping(mapping),
    orderMapping: orderMapping === undefined ? undefined : loadMapping(orderMapping),
    retentionDays:
      given.optional('retention-days') === undefined ? undefined : given.number('retention-days', 1, 36_500),
    stopRule: readStopRule(given),
    courierMaxAgeSeconds: given.number('courier-max-age-seconds', 1, 1e9),
    mapStyleUrl: given.url('map-style-url', HTTP),
    publicUrl: given.url('public-url', HTTP),
    corsOrigins: given.list('cors-origins').map(readOrigin),
    mqtt,
    gtfsRealtime: readGtfsRealtimeSettings(given),
    delivery: { ...readDelivery(given), mqtt },
    cluster: isCluster ? readClusterSettings(values) : undefined,
  };
}

/** The addresses of Redis and Elasticsearch are empty if they are not given: a producer needs neither. */
export function readClusterSettings(values: OptionValues): ClusterSettings {
  const given = new GivenOptions(values);
  const prefix = given.text('prefix');
  if (!/^[a-z0-9][a-z0-9._-]{0,99}$/.test(prefix)) {
    throw refuse(
      'prefix',
      'may hold only lower-case letters, digits, ".", "_" and "-", as it names topics and indices',
    );
  }
  return {
    prefix,
    kafka: readKafkaSettings(given),
    schemaRegistry: readSchemaRegistry(given),
    schemaFiles: { telemetry: readSchemaFile(given, ''), orders: readSchemaFile(given, 'order-') },
    redisUrl: given.url('redis-url', ['redis', 'rediss']) ?? '',
    redisSentinels: readSentinels(given),
    elasticsearchUrl: given.url('elasticsearch-url', HTTP) ?? '',
    elasticsearchApiKey: given.optional('elasticsearch-api-key'),
    indexPeriod: given.oneOf('index-period', ['month', 'day']),
    kibanaUrl: given.url('kibana-url', HTTP),
    certificateAuthority: given.fileText('ca-file'),
  };
}

function readOrigin(text: string): string {
  if (text === '*') return text;
  const url = /^https?:\/\/[^*]+$/i.test(text) ? URL.parse(text) : null;
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw refuse(
    'cors-origins',
    `must list origins with no path, such as https://app.example.com, but has "${text}"`,
  );
}

function readRoles(given: GivenOptions, isCluster: boolean): readonly Role[] {
  const named = given.list('roles') as Role[];
  const unknown = named.find((role) => !ROLES.includes(role));
  if (unknown) throw refuse('roles', `has "${unknown}", which is none of ${ROLES.join(', ')}`);
  if (named.length > 0 && !isCluster && !ROLES.every((role) => named.includes(role))) {
    throw refuse(
      'roles',
      'needs the cluster runtime: a data folder is for one process, which runs every role',
    );
  }
  return named.length > 0 ? named : ROLES;
}

function readDelivery(given: GivenOptions): DeliverySettings {
  // Refuses a bad entry before anything is opened.
  addressRule(given.list('webhook-allow'));
  const hasMail = given.hasAll(['smtp-url', 'mail-from'], 'E-mail');
  return {
    twilio: readTwilio(given),
    mail: hasMail
      ? { smtpUrl: given.url('smtp-url', ['smtp', 'smtps']) as string, from: given.text('mail-from') }
      : undefined,
    webhookAllow: given.list('webhook-allow'),
    recipientCapPerHour: given.whole('recipient-cap-per-hour', 1, 1e9),
    ownerCapPerHour: given.whole('owner-cap-per-hour', 1, 1e9),
  };
}

function readTwilio(given: GivenOptions): DeliverySettings['twilio'] {
  if (/^SK[0-9a-f]{32}$/i.test(given.optional('twilio-account-sid') ?? '')) {
    throw refuse(
      'twilio-account-sid',
      "must be the account's SID (AC…). An API key goes in FENCELINE_TWILIO_API_KEY",
    );
  }
  const [username, password] = given.hasAll(['twilio-api-key', 'twilio-api-secret'], 'A Twilio API key')
    ? ['twilio-api-key', 'twilio-api-secret']
    : ['twilio-account-sid', 'twilio-auth-token'];
  if (!given.hasAll(['twilio-account-sid', password, 'twilio-from'], 'SMS')) return undefined;
  return {
    accountSid: given.text('twilio-account-sid'),
    username: given.text(username),
    password: given.text(password),
    from: given.text('twilio-from'),
    url: given.url('twilio-url', HTTP) as string,
  };
}

export function readStopRule(given: GivenOptions): StopRule {
  return {
    seconds: given.number('stop-seconds', 1, 86_400),
    meters: given.number('stop-meters', 10, 10_000),
  };
}

function readSentinels(given: GivenOptions): ClusterSettings['redisSentinels'] {
  const addresses = given.list('redis-sentinels').map((address) => {
    const [, host, port] = /^\[?([^/@\]]+)\]?:(\d+)$/.exec(address) ?? [];
    if (!host) throw refuse('redis-sentinels', 'must be host:port, or several with commas between');
    return { host, port: Number(port) };
  });
  if (addresses.length === 0) return undefined;
  return {
    addresses,
    username: given.optional('redis-sentinel-username'),
    password: given.optional('redis-sentinel-password'),
  };
}
