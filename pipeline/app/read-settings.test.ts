import { expect, test } from 'vitest';
import { readSettings } from './read-settings.ts';

const cluster = { kafkaBrokers: 'a:9092, b:9092', redisUrl: 'redis://c', elasticsearchUrl: 'http://d:9200' };

test('by default it is embedded, on loopback, and deletes nothing', () => {
  expect(readSettings({ redisUrl: '' })).toMatchObject({
    host: '127.0.0.1',
    cluster: undefined,
    retentionDays: undefined,
  });
});

test('the three addresses select the cluster', () => {
  expect(readSettings({ ...cluster, kafkaTls: 'false', topicTelemetry: 'gps' }).cluster?.kafka).toMatchObject(
    {
      brokers: ['a:9092', 'b:9092'],
      tls: false,
      topicNames: { telemetry: 'gps' },
    },
  );
});

const twilio = { twilioAccountSid: 'AC1', twilioFrom: '+15125550100' };

test.each([
  [{ twilioAuthToken: 'token' }, 'AC1', 'token'],
  [{ twilioApiKey: 'SK1', twilioApiSecret: 'secret' }, 'SK1', 'secret'],
  [{ twilioAuthToken: 'token', twilioApiKey: 'SK1', twilioApiSecret: 'secret' }, 'SK1', 'secret'],
])('with %j, the login at Twilio is %s', (values, username, password) => {
  expect(readSettings({ ...twilio, ...values }).delivery.twilio).toMatchObject({
    accountSid: 'AC1',
    username,
    password,
  });
});

test.each([
  [{ ...twilio, twilioApiKey: 'SK1' }, /needs FENCELINE_TWILIO_API_SECRET/],
  [
    { twilioApiKey: 'SK1', twilioApiSecret: 'secret' },
    /needs FENCELINE_TWILIO_ACCOUNT_SID and FENCELINE_TWILIO_FROM/,
  ],
  [
    { ...twilio, twilioAccountSid: `SK${'0'.repeat(32)}`, twilioAuthToken: 'secret' },
    /FENCELINE_TWILIO_API_KEY/,
  ],
  [{ kafkaBrokers: 'a:9092' }, /needs FENCELINE_REDIS_URL and FENCELINE_ELASTICSEARCH_URL/],
  [{ twilioFrom: '+15125550100' }, /needs FENCELINE_TWILIO_ACCOUNT_SID and FENCELINE_TWILIO_AUTH_TOKEN/],
  [{ port: 'eighty' }, /FENCELINE_PORT.*"eighty"/],
  [{ retentionDays: '0' }, /FENCELINE_RETENTION_DAYS/],
  [{ timeZone: 'Mars/Olympus' }, /--time-zone/],
  [{ roles: 'api' }, /needs the cluster runtime/],
  [{ ...cluster, roles: 'api,archiv' }, /"archiv"/],
  [{ ...cluster, redisUrl: 'user:hunter2@c' }, /^(?!.*hunter2).*redis:\/\//],
])('%j is refused', (values, message) => {
  expect(() => readSettings(values)).toThrow(message);
});
