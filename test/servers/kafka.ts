import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import kafkajs, { type KafkaConfig } from 'kafkajs';
import { type Credentials, newCredentials } from './credentials.ts';
import { freePort, LOOPBACK } from './free-port.ts';
import { downloadArtifacts } from './maven.ts';
import { runProgram } from './programs.ts';
import { type Server, startServer } from './server-process.ts';

const VERSION = '4.3.1';
const ARTIFACTS = [
  { groupId: 'org.apache.kafka', artifactId: 'kafka_2.13', version: VERSION },
  { groupId: 'org.apache.kafka', artifactId: 'kafka-tools', version: VERSION },
  // Kafka logs nothing without a binding.
  { groupId: 'org.slf4j', artifactId: 'slf4j-simple', version: '1.7.36' },
];
const SCRAM_MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];
/** For a short life on a small machine. */
const LIGHT_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

type Settings = Record<string, string | number | boolean>;

export interface KafkaServer extends Server {
  /** `HOST:PORT`. */
  readonly brokers: string;
  /** What kafkajs needs to connect. */
  readonly clientConfig: KafkaConfig;
  /** When secured: accepted over PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512. */
  readonly credentials?: Credentials;
  /** When secured: the broker's self-signed certificate, as PEM. */
  readonly caFile?: string;
}

/** Several nodes, which its methods start and end together. */
export interface KafkaNodes extends Omit<KafkaServer, 'folder' | 'freeze'> {
  readonly nodes: KafkaServer[];
}

interface NodeOptions {
  secured?: boolean;
  /** Beside the usual one for clients. */
  listeners?: { name: string; protocol: string; address: string }[];
  settings?: Settings;
}

/** A node's place in its cluster. */
interface Place {
  clusterId: string;
  /** The controller address of each node. */
  controllers: string[];
  index: number;
}

/** One node that is both broker and controller. Secured, it takes only SASL over TLS. */
export async function startKafka(options: NodeOptions = {}): Promise<KafkaServer> {
  return startNode((await planPlaces(1))[0], options);
}

/** A cluster that goes on when any one node is lost. */
export async function startThreeKafkas(): Promise<KafkaNodes> {
  await downloadArtifacts('copy', ARTIFACTS);
  const nodes = await Promise.all((await planPlaces(3)).map((place) => startNode(place, {})));
  const all = (step: 'start' | 'kill' | 'remove') => async (): Promise<void> => {
    await Promise.all(nodes.map((node) => node[step]()));
  };
  const brokers = nodes.map((node) => node.brokers);
  return {
    nodes,
    brokers: brokers.join(),
    clientConfig: { ...nodes[0].clientConfig, brokers },
    start: all('start'),
    // A clean shutdown needs a quorum, so the last node would wait for ever.
    stop: all('kill'),
    kill: all('kill'),
    remove: all('remove'),
  };
}

/** Runs one of Kafka's own tools, such as `kafka.admin.ConfigCommand`. */
export async function runKafkaTool(className: string, args: string[]): Promise<string> {
  const classPath = join(await downloadArtifacts('copy', ARTIFACTS), '*');
  return runProgram('java', [...LIGHT_JVM, '-cp', classPath, className, ...args]);
}

async function planPlaces(length: number): Promise<Place[]> {
  const clusterId = randomBytes(11).toString('hex');
  const controllers = await Promise.all(
    Array.from({ length }, async () => `${LOOPBACK}:${await freePort()}`),
  );
  return controllers.map((_, index) => ({ clusterId, controllers, index }));
}

async function startNode(place: Place, options: NodeOptions): Promise<KafkaServer> {
  const classPath = join(await downloadArtifacts('copy', ARTIFACTS), '*');
  const brokers = `${LOOPBACK}:${await freePort()}`;
  const credentials = options.secured ? newCredentials('fenceline') : undefined;
  const clientConfig: KafkaConfig = { brokers: [brokers], logLevel: kafkajs.logLevel.NOTHING };
  let caFile: string | undefined;

  const server = await startServer('kafka', async (folder) => {
    const settings = { ...(await nodeSettings(place, folder, brokers, options)), ...options.settings };
    const file = join(folder, 'server.properties');
    const format = ['format', '--cluster-id', place.clusterId, '--config', file];
    if (credentials) {
      caFile = join(folder, 'ca.pem');
      Object.assign(settings, await tlsSettings(folder, caFile), saslSettings(credentials));
      for (const mechanism of SCRAM_MECHANISMS) {
        format.push(
          '--add-scram',
          `${mechanism}=[name=${credentials.username},password=${credentials.password}]`,
        );
      }
      clientConfig.ssl = { ca: await readFile(caFile, 'utf8') };
      clientConfig.sasl = { mechanism: 'scram-sha-512', ...credentials };
    }
    await writeFile(
      file,
      Object.entries(settings).map(([name, value]) => `${name}=${value}\n`),
    );
    await runKafkaTool('kafka.tools.StorageTool', format);
    return {
      command: 'java',
      args: [
        ...(place.controllers.length > 1 ? ['-Xmx320m', ...LIGHT_JVM] : ['-Xmx768m']),
        '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
        '-cp',
        classPath,
        'kafka.Kafka',
        file,
      ],
      probe: () => findCoordinator(clientConfig),
    };
  });
  return { ...server, brokers, clientConfig, credentials, caFile };
}

async function nodeSettings(
  { controllers, index }: Place,
  folder: string,
  brokers: string,
  { secured, listeners = [] }: NodeOptions,
): Promise<Settings> {
  const all = [
    { name: 'CLIENT', protocol: secured ? 'SASL_SSL' : 'PLAINTEXT', address: brokers },
    { name: 'INTERNAL', protocol: 'PLAINTEXT', address: `${LOOPBACK}:${await freePort()}` },
    { name: 'CONTROLLER', protocol: 'PLAINTEXT', address: controllers[index] },
    ...listeners,
  ];
  return {
    'node.id': index + 1,
    'process.roles': 'broker,controller',
    'log.dirs': join(folder, 'data'),
    listeners: all.map(({ name, address }) => `${name}://${address}`).join(),
    'listener.security.protocol.map': all.map(({ name, protocol }) => `${name}:${protocol}`).join(),
    'inter.broker.listener.name': 'INTERNAL',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': controllers.map((address, at) => `${at + 1}@${address}`).join(),
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': controllers.length,
    'offsets.topic.num.partitions': controllers.length,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    // Lets a test choose a short session, so that a killed consumer is replaced quickly.
    'group.min.session.timeout.ms': 1000,
    'log.cleaner.dedupe.buffer.size': 16 * 2 ** 20,
  };
}

async function tlsSettings(folder: string, caFile: string): Promise<Settings> {
  const keystore = join(folder, 'broker.p12');
  const password = randomBytes(12).toString('hex');
  const key = ['-keystore', keystore, '-storepass', password, '-alias', 'broker'];
  const subject = ['-dname', 'CN=localhost', '-ext', `SAN=dns:localhost,ip:${LOOPBACK}`];
  await runProgram('keytool', ['-genkeypair', '-keyalg', 'EC', ...key, ...subject]);
  await runProgram('keytool', ['-exportcert', '-rfc', '-file', caFile, ...key]);
  return {
    'ssl.keystore.type': 'PKCS12',
    'ssl.keystore.location': keystore,
    'ssl.keystore.password': password,
  };
}

function saslSettings({ username, password }: Credentials): Settings {
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required user_${username}="${password}";`;
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  return {
    'sasl.enabled.mechanisms': ['PLAIN', ...SCRAM_MECHANISMS].join(','),
    'listener.name.client.plain.sasl.jaas.config': plain,
    'listener.name.client.scram-sha-256.sasl.jaas.config': scram,
    'listener.name.client.scram-sha-512.sasl.jaas.config': scram,
  };
}

/** A new broker answers well before it can run consumer groups, so this asks about one. */
async function findCoordinator(config: KafkaConfig): Promise<void> {
  // A copy, because kafkajs writes into the `sasl` object that it is given.
  const admin = new kafkajs.Kafka({
    ...config,
    sasl: config.sasl && { ...config.sasl },
    retry: { retries: 0 },
  }).admin();
  try {
    await admin.connect();
    // Until it has fetched metadata, kafkajs knows no broker to ask.
    await admin.listTopics();
    await admin.describeGroups(['probe']);
  } finally {
    await admin.disconnect();
  }
}
