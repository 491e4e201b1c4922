import { createSecureContext } from 'node:tls';
import type { KafkaSettings } from '../../schemas/settings.ts';
import { PUBLIC_TOPICS } from '../../schemas/topics.ts';
import { timeOrFault } from '../text/time.ts';
import { type GivenOptions, refuse } from './given-options.ts';

export function readKafkaSettings(given: GivenOptions): KafkaSettings {
  const brokers = given.list('kafka-brokers');
  if (!brokers.every((broker) => /^[^/@]+:\d+$/.test(broker))) {
    throw refuse('kafka-brokers', 'must be host:port, or several with commas between');
  }
  const clientCertificate = readClientCertificate(given);
  const oauth = readOAuth(given);
  const names = Object.keys(PUBLIC_TOPICS).map((topic) => [topic, given.optional(`topic-${topic}`)]);
  return {
    brokers,
    tls: given.isOn('kafka-tls') || clientCertificate !== undefined,
    clientCertificate,
    sasl: oauth ? undefined : readLogin(given),
    oauth,
    startAt: readStartAt(given),
    partitions: given.whole('kafka-partitions', 1, 1024),
    sessionTimeoutMs: 1000 * given.whole('kafka-session-seconds', 1, 1800),
    topicNames: Object.fromEntries(names.filter(([, name]) => name !== undefined)),
  };
}

function readLogin(given: GivenOptions): KafkaSettings['sasl'] {
  if (given.text('kafka-sasl-mechanism').toLowerCase() === 'oauthbearer')
    throw refuse('kafka-oauth-token-url', "is needed for OAuth, with the client's id and secret");
  const mechanism = given.oneOf('kafka-sasl-mechanism', ['plain', 'scram-sha-256', 'scram-sha-512']);
  if (!given.hasAll(['kafka-username', 'kafka-password'], 'SASL')) return undefined;
  return { mechanism, username: given.text('kafka-username'), password: given.text('kafka-password') };
}

function readClientCertificate(given: GivenOptions): KafkaSettings['clientCertificate'] {
  if (!given.hasAll(['kafka-cert-file', 'kafka-key-file'], 'A client certificate')) return undefined;
  const certificate = {
    cert: given.fileText('kafka-cert-file') as string,
    key: given.fileText('kafka-key-file') as string,
    passphrase: given.optional('kafka-key-password'),
  };
  try {
    createSecureContext(certificate);
  } catch (error) {
    const fault = `must be the certificate's key, with both in PEM and any password right (${(error as Error).message})`;
    throw refuse('kafka-key-file', fault);
  }
  return certificate;
}

function readOAuth(given: GivenOptions): KafkaSettings['oauth'] {
  if (!given.hasAll(['kafka-oauth-token-url', 'kafka-oauth-client-id', 'kafka-oauth-client-secret'], 'OAuth'))
    return undefined;
  if (given.optional('kafka-username')) throw refuse('kafka-username', 'cannot be used together with OAuth');
  const pairs = given.list('kafka-oauth-extensions').map((pair) => {
    const [, name, value] = /^([a-z]+)=(.+)$/i.exec(pair) ?? [];
    if (!name) throw refuse('kafka-oauth-extensions', 'must be name=value, or several with commas between');
    return [name, value];
  });
  return {
    tokenUrl: given.url('kafka-oauth-token-url', ['http', 'https']) as string,
    clientId: given.text('kafka-oauth-client-id'),
    clientSecret: given.text('kafka-oauth-client-secret'),
    scope: given.optional('kafka-oauth-scope'),
    extensions: Object.fromEntries(pairs),
  };
}

function readStartAt(given: GivenOptions): KafkaSettings['startAt'] {
  const place = given.text('start-at');
  if (place.toLowerCase() === 'earliest') return undefined;
  if (place.toLowerCase() === 'latest') return 'latest';
  const timeMs = timeOrFault(place, given.text('time-zone'));
  if (typeof timeMs === 'number') return { timeMs };
  throw refuse(
    'start-at',
    `must be earliest, latest or a time such as 2026-03-01T08:00:00Z, but is "${place}"`,
  );
}
