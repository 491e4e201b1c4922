import { isIP } from 'node:net';
import { type Command, Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../schemas/settings.ts';

const CONNECT_TIMEOUT_MS = 3000;
const MAX_RECONNECT_DELAY_MS = 1000;
/** A command waits for this many new attempts to connect, and then fails. */
const ATTEMPTS_PER_COMMAND = 1;
/** A server that owes a reply and sends nothing for this long is taken to be gone. */
const SILENCE_TIMEOUT_MS = 5000;
const COMMAND_TIMEOUT_MS = 8000;

/** Connects at the first command, and again whenever the connection is lost. */
export function connectRedis(settings: ClusterSettings, logger: Logger): Redis {
  const url = new URL(settings.redisUrl);
  const place = settings.redisSentinels ? `The Redis master ${url.hostname}` : `Redis at ${url.host}`;
  const redis = new Redis(settings.redisUrl, {
    lazyConnect: true,
    connectTimeout: CONNECT_TIMEOUT_MS,
    socketTimeout: SILENCE_TIMEOUT_MS,
    maxRetriesPerRequest: ATTEMPTS_PER_COMMAND,
    retryStrategy: reconnectDelayMs,
    // After a failover, the old address may answer as a replica.
    reconnectOnError: (error: Error): boolean => error.message.startsWith('READONLY'),
    ...routeTo(url, settings),
  });

  let fault: string | undefined;
  redis.on('error', (error: NodeJS.ErrnoException) => {
    const isNew = fault === undefined;
    fault = `${place}: ${error.message || error.code}`;
    if (isNew) logger.warn(fault);
  });
  redis.on('ready', () => {
    if (fault) logger.info(`${place} is back`);
    fault = undefined;
  });
  failPlainly(redis, () => fault ?? `${place}: no answer`);
  return redis;
}

function reconnectDelayMs(attempt: number): number {
  return Math.min(attempt * 100, MAX_RECONNECT_DELAY_MS);
}

function routeTo(url: URL, { redisSentinels, certificateAuthority: ca }: ClusterSettings): RedisOptions {
  const isTls = url.protocol === 'rediss:';
  if (!redisSentinels) {
    // Hosted servers are found by the name in the handshake, which may not be an address.
    const servername = isIP(url.hostname.replace(/^\[|\]$/g, '')) ? undefined : url.hostname;
    return isTls ? { tls: { ca, servername } } : {};
  }
  return {
    name: decodeURIComponent(url.hostname),
    // ioredis reorders this list, and adds to it.
    sentinels: redisSentinels.addresses.map((address) => ({ ...address })),
    sentinelUsername: redisSentinels.username,
    sentinelPassword: redisSentinels.password,
    sentinelCommandTimeout: CONNECT_TIMEOUT_MS,
    sentinelRetryStrategy: reconnectDelayMs,
    // A master that has been replaced takes writes for some seconds more, and then drops them.
    failoverDetector: true,
    ...(isTls && { tls: { ca }, sentinelTLS: { ca }, enableTLSForSentinelMode: true }),
  };
}

/** Parts are joined as they are, so only the last may be a user's text. */
export function redisKey(settings: ClusterSettings, ...parts: (string | number)[]): string {
  return [settings.prefix, ...parts].join(':');
}

/**
 * Mends three ways in which ioredis fails. A command that was out when the connection broke waits until Redis is
 * back, however long that takes. An outage is reported as a limit of retries, with no cause. And an error carries
 * its command, which would put a password or a whole batch in the log.
 */
function failPlainly(redis: Redis, describeOutage: () => string): void {
  const send = redis.sendCommand.bind(redis);
  const hasFailed = new WeakMap<Command, boolean>();
  redis.sendCommand = (command, stream): unknown => {
    // It comes this way again after a reconnection, by when its caller may have been told that it failed.
    if (hasFailed.has(command)) return hasFailed.get(command) ? command.promise : send(command, stream);
    hasFailed.set(command, false);
    const { reject } = command;
    command.reject = (error: Error): void => {
      hasFailed.set(command, true);
      const isOutage = error.name === 'MaxRetriesPerRequestError' || error.message === 'Command timed out';
      reject(isOutage ? new Error(describeOutage()) : Object.assign(error, { command: undefined }));
    };
    // Not the option of that name, which a duplicate made for blocking commands would inherit.
    command.setTimeout(COMMAND_TIMEOUT_MS);
    return send(command, stream);
  };
}
