import { Redis } from 'ioredis';
import { type Credentials, newCredentials, userInfoOf } from './credentials.ts';
import { freePort, LOOPBACK } from './free-port.ts';
import { type Server, startServer } from './server-process.ts';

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
    probe: () => ping(url),
  }));
  return { ...server, url, credentials };
}

async function ping(url: string): Promise<void> {
  const redis = new Redis(url, { retryStrategy: () => null });
  // The ping below is rejected for the same cause.
  redis.on('error', () => {});
  try {
    await redis.ping();
  } finally {
    redis.disconnect();
  }
}
