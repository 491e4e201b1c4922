import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { TestCluster } from '../../../../test/cluster/test-cluster.ts';
import { readAll } from '../../../../test/contract/log-fixture.ts';
import { eventually, runCommand, startServer } from '../../../../test/harness.ts';
import { startHttpReceiver } from '../../../../test/receivers/http-receiver.ts';
import { CENTER } from '../../../../test/scenario.ts';
import { clusterEnvironment, hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { freePort, LOOPBACK } from '../../../../test/servers/free-port.ts';
import { runKafkaTool, startKafka } from '../../../../test/servers/kafka.ts';
import { missingPrograms } from '../../../../test/servers/missing-programs.ts';
import { findProgram, runProgram } from '../../../../test/servers/programs.ts';

const TOKEN_SECONDS = 20;
const SECRET = 'client secret/+';
const canRun = hasCluster && missingPrograms().length === 0 && findProgram('openssl');

describe.skipIf(!canRun)('a broker that checks and limits its clients', () => {
  let folder;
  let kafka;
  const addresses = {};
  const fileOf = (name) => join(folder, name);

  async function makeCertificate(name) {
    const files = [
      '-keyout',
      fileOf(`${name}.key`),
      '-out',
      fileOf(`${name}.pem`),
      '-passout',
      'pass:key-password',
    ];
    await runProgram('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-subj', `/CN=${name}`, ...files]);
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'fenceline-certificates-'));
    await Promise.all(['known', 'stranger'].map(makeCertificate));
    const protocols = { CERTIFIED: 'SSL', OAUTH: 'SASL_SSL', OPEN: 'PLAINTEXT' };
    for (const name in protocols) addresses[name] = `${LOOPBACK}:${await freePort()}`;
    kafka = await startKafka({
      secured: true,
      listeners: Object.entries(protocols).map(([name, protocol]) => ({
        name,
        protocol,
        address: addresses[name],
      })),
      settings: {
        'listener.name.certified.ssl.client.auth': 'required',
        'ssl.truststore.type': 'PEM',
        'ssl.truststore.location': fileOf('known.pem'),
        // Kafka's own validator for tokens that are not signed. It checks their expiry and their scope.
        'listener.name.oauth.sasl.enabled.mechanisms': 'OAUTHBEARER',
        'listener.name.oauth.oauthbearer.sasl.jaas.config':
          'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ' +
          'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";',
        'listener.name.oauth.oauthbearer.connections.max.reauth.ms': 3_600_000,
      },
    });
  });
  afterAll(async () => {
    await kafka?.remove();
    rmSync(folder, { recursive: true });
  });

  const through = (listener, variables) => ({
    ...clusterEnvironment(),
    FENCELINE_KAFKA_BROKERS: addresses[listener],
    FENCELINE_CA_FILE: kafka.caFile,
    ...variables,
  });

  async function serve(environment) {
    const server = await startServer(environment);
    server.environment.FENCELINE_KAFKA_BROKERS = addresses.OPEN;
    onTestFinished(() => server.remove());
    return server;
  }

  async function expectFlow(server, vehicleId) {
    await server.post('/v1/positions', { vehicleId, ...CENTER });
    await eventually(() => server.get(`/v1/vehicles/${vehicleId}`));
  }

  async function refusalOf(environment) {
    const { code, stdout, stderr } = await runCommand(['setup'], environment);
    expect(code).not.toBe(0);
    return stdout + stderr;
  }

  it('takes a client certificate, and a wrong or missing one is named', async () => {
    const holding = (name, key = name) =>
      through('CERTIFIED', {
        FENCELINE_KAFKA_CERT_FILE: fileOf(`${name}.pem`),
        FENCELINE_KAFKA_KEY_FILE: fileOf(`${key}.key`),
        FENCELINE_KAFKA_KEY_PASSWORD: 'key-password',
      });
    await expectFlow(await serve(holding('known')), 'bus');
    expect(await refusalOf(holding('known', 'stranger'))).toMatch(/--kafka-key-file.*the certificate's key/);
    for (const environment of [holding('stranger'), through('CERTIFIED', { FENCELINE_KAFKA_TLS: 'true' })])
      expect(await refusalOf(environment)).toMatch(/Cannot use Kafka.*(certificate|TLS)/);
  });

  it('takes OAuth tokens, which are shared and renewed before they expire', async () => {
    const issuer = await startHttpReceiver(({ headers, body }) => {
      const form = new URLSearchParams(body);
      const login = `Basic ${btoa(`fenceline:${encodeURIComponent(SECRET)}`)}`;
      if (headers.authorization !== login || form.get('grant_type') !== 'client_credentials')
        return { status: 401, body: '{"error":"invalid_client"}' };
      const iat = Math.floor(Date.now() / 1000);
      const claims = { sub: 'fenceline', iat, exp: iat + TOKEN_SECONDS + 1, scope: form.get('scope') };
      const parts = [{ alg: 'none' }, claims].map((part) =>
        Buffer.from(JSON.stringify(part)).toString('base64url'),
      );
      return {
        status: 200,
        body: JSON.stringify({ access_token: `${parts.join('.')}.`, expires_in: TOKEN_SECONDS }),
      };
    });
    onTestFinished(issuer.stop);
    const environment = through('OAUTH', {
      FENCELINE_KAFKA_TLS: 'true',
      FENCELINE_KAFKA_OAUTH_TOKEN_URL: `${issuer.url}/token`,
      FENCELINE_KAFKA_OAUTH_CLIENT_ID: 'fenceline',
      FENCELINE_KAFKA_OAUTH_CLIENT_SECRET: SECRET,
      FENCELINE_KAFKA_OAUTH_SCOPE: 'kafka',
      FENCELINE_KAFKA_OAUTH_EXTENSIONS: 'logicalCluster=lkc-1',
    });
    const server = await serve(environment);
    for (let turn = 0; issuer.requests.length < 4; turn++)
      await Promise.all([expectFlow(server, `bus-${turn}`), sleep(500)]);
    expect(await server.settle()).toMatchObject({ problems: [] });
    const [first, last] = [issuer.requests[0].atMs, issuer.requests[3].atMs];
    expect(last - first).toBeGreaterThan(1000 * TOKEN_SECONDS);
    expect(server.output).not.toMatch(/trying again|client secret|eyJ/);

    const mistyped = await refusalOf({ ...environment, FENCELINE_KAFKA_OAUTH_CLIENT_SECRET: 'mistyped' });
    expect(mistyped).toMatch(/Cannot use Kafka.*answered 401 \(invalid_client\)/);
    expect(mistyped).not.toContain('mistyped');
    expect(await refusalOf({ ...environment, FENCELINE_KAFKA_OAUTH_SCOPE: 'other' })).toMatch(
      /Cannot use Kafka.*OAuth token's issuer, audience and scope/,
    );
  });

  it('is waited for while a quota holds writes back for longer than they are tried', async () => {
    const cluster = new TestCluster({ kafka: { brokers: [addresses.OPEN] }, partitions: 1 });
    onTestFinished(() => cluster.closeAll().then(() => cluster.emptyRedis()));
    await runKafkaTool('kafka.admin.ConfigCommand', [
      ...['--bootstrap-server', addresses.OPEN, '--alter', '--add-config', 'producer_byte_rate=20000'],
      ...['--entity-type', 'clients', '--entity-name', cluster.settings.prefix],
    ]);
    const { log } = await cluster.open();
    // Forty seconds' worth, of which Kafka lets the first ten pass.
    for (const length of [800_000, 10]) await log.append([{ topic: 'tracks', value: randomBytes(length) }]);
    expect((await readAll(log, 'tracks')).map(({ value }) => value.length)).toEqual([800_000, 10]);
    expect(cluster.lines.join()).toContain('to keep to a quota');
  });

  it('has a write that it refuses answered with 503', async () => {
    const environment = through('OPEN', { FENCELINE_ROLES: 'api' });
    const server = await serve(environment);
    await runKafkaTool('kafka.admin.ConfigCommand', [
      ...['--bootstrap-server', addresses.OPEN, '--alter', '--add-config', 'max.message.bytes=100'],
      ...['--entity-type', 'topics', '--entity-name', `${environment.FENCELINE_PREFIX}.positions`],
    ]);
    const { status, headers } = await server.request('POST', '/v1/positions', {
      vehicleId: 'bus',
      ...CENTER,
    });
    expect([status, headers.get('retry-after')]).toEqual([503, '1']);
    await eventually(() => server.output.includes("Raise the topic's max.message.bytes"));
  });
});
