import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis, type RedisOptions } from 'ioredis';
import { type Credentials, newCredentials, userInfoOf } from './credentials.ts';
import { freePort, LOOPBACK } from './free-port.ts';
import { runProgram } from './programs.ts';
import { type Server, startServer } from './server-process.ts';

const MASTER_NAME = 'fleet';

export interface RedisServer extends Server {
  /** With the password in it, when secured. */
  readonly url: string;
  readonly credentials?: Credentials;
}

/** Redis as docker-compose.yml runs it: its log on, and no eviction. */
export async function startRedis({ secured = false }: { secured?: boolean } = {}): Promise<RedisServer> {
  const port = await freePort();
  const credentials = secured ? newCredentials('default') : undefined;
  const url = `redis://${userInfoOf(credentials)}${LOOPBACK}:${port}`;
  const settings = {
    bind: LOOPBACK,
    port: String(port),
    appendonly: 'yes',
    save: '',
    'maxmemory-policy': 'noeviction',
    requirepass: credentials?.password ?? '',
  };
  const server = await startServer('redis', async () => ({
    command: 'redis-server',
    args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
    probe: () => tell(url, ['PING']),
  }));
  return { ...server, url, credentials };
}

/**
 * A master, its replica and a sentinel, with TLS and passwords. Fenceline's user has no dangerous command, and no key
 * outside its prefix.
 */
export async function startSentinelRedis(prefix: string) {
  const [admin, user, watcher] = ['admin', 'user', 'watcher'].map((role) => `${role}-${prefix}`);
  const servers: Server[] = [];
  let [caFile, keyFile] = ['', ''];

  async function start(password: string, lines: string[], ...flags: string[]) {
    const port = await freePort();
    const url = `rediss://:${password}@${LOOPBACK}:${port}`;
    const ask = (...command: string[]) => tell(url, command, { tls: { ca: readFileSync(caFile) } });
    const server = await startServer('redis', async (folder) => {
      if (!caFile) {
        [caFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
        const subject = ['-subj', '/CN=redis', '-addext', `subjectAltName=IP:${LOOPBACK}`];
        const key = ['-newkey', 'rsa:2048', '-nodes', '-keyout', keyFile];
        await runProgram('openssl', ['req', '-x509', ...key, '-out', caFile, ...subject]);
      }
      const tls = [`tls-cert-file ${caFile}`, `tls-key-file ${keyFile}`, `tls-ca-cert-file ${caFile}`];
      const common = [
        `bind ${LOOPBACK}`,
        'port 0',
        `tls-port ${port}`,
        'tls-auth-clients no',
        'tls-replication yes',
      ];
      writeFileSync(
        join(folder, 'redis.conf'),
        [...common, ...tls, `requirepass ${password}`, ...lines].join('\n'),
      );
      return {
        command: 'redis-server',
        args: [join(folder, 'redis.conf'), ...flags],
        probe: () => ask('PING'),
      };
    });
    servers.push(server);
    return { ...server, port, ask };
  }

  const data = [
    'save ""',
    'repl-diskless-sync-delay 0',
    `masterauth ${admin}`,
    `user fenceline on >${user} ~${prefix}:* +@all -@dangerous`,
  ];
  const master = await start(admin, data);
  const replica = await start(admin, [...data, `replicaof ${LOOPBACK} ${master.port}`]);
  const watch = [
    `monitor ${MASTER_NAME} ${LOOPBACK} ${master.port} 1`,
    `auth-pass ${MASTER_NAME} ${admin}`,
    `down-after-milliseconds ${MASTER_NAME} 3000`,
    `failover-timeout ${MASTER_NAME} 10000`,
  ];
  const sentinel = await start(
    watcher,
    watch.map((line) => `sentinel ${line}`),
    '--sentinel',
  );
  return {
    master,
    replica,
    isReplicaWatched: async () =>
      /master-link-status,ok/.test(String(await sentinel.ask('SENTINEL', 'REPLICAS', MASTER_NAME))),
    variables: {
      FENCELINE_REDIS_URL: `rediss://fenceline:${user}@${MASTER_NAME}`,
      FENCELINE_REDIS_SENTINELS: `${LOOPBACK}:${sentinel.port}`,
      FENCELINE_REDIS_SENTINEL_PASSWORD: watcher,
      FENCELINE_CA_FILE: caFile,
    },
    remove: () => Promise.all(servers.map((server) => server.remove())),
  };
}

/** Sends one command on a connection of its own. */
export async function tell(url: string, [name, ...args]: string[], options: RedisOptions = {}) {
  const redis = new Redis(url, { retryStrategy: () => null, ...options });
  // The command is rejected for the same cause.
  redis.on('error', () => {});
  try {
    return await redis.call(name, ...args);
  } finally {
    redis.disconnect();
  }
}
