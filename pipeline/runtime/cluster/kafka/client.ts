import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Cluster, ISocketFactoryArgs, Kafka, PartitionAssigner, SASLOptions } from 'kafkajs';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { TimeoutError, within } from '../../../concurrency/deadline.ts';
import { registerCodecs } from './decompress.ts';
import { kafkajs, throttledUntilMs } from './kafkajs-patches.ts';
import { currentToken, TokenRefused } from './oauth-tokens.ts';

const CONNECT_TIMEOUT_MS = 4000;
/** Before a session ends. A token with less left than this would make kafkajs log in for each request, which brokers refuse. */
const LOG_IN_AGAIN_MS = 4000;
const KEEP_ALIVE_MS = 30_000;
/** How long an answer may take once a quota lets its request go. */
const AFTER_THROTTLE_MS = 8000;
const CLOSED = 'The connection to Kafka has been closed';

registerCodecs();

/** A kafkajs client that can be closed at once. Its own `disconnect` waits for answers that may never come. */
export class Client {
  readonly kafka: Kafka;
  readonly #settings: ClusterSettings;
  readonly #sockets = new Set<Socket>();
  /** By whether it reads what is not committed. */
  readonly #clusters = new Map<boolean, Cluster>();
  #hasBeenAnswered = false;
  #isClosed = false;

  constructor(settings: ClusterSettings) {
    const { brokers } = settings.kafka;
    const first = randomInt(brokers.length);
    this.#settings = settings;
    this.kafka = new kafkajs.Kafka({
      clientId: settings.prefix,
      // kafkajs splits an address at its first colon, so those of an IPv6 host are escaped.
      brokers: [...brokers.slice(first), ...brokers.slice(0, first)].map((address) =>
        address.replace(/^\[(.*)\]/, '$1').replace(/:(?=.*:)/g, '|'),
      ),
      sasl: saslOf(settings),
      socketFactory: (address) => this.#openSocket(address),
      reauthenticationThreshold: LOG_IN_AGAIN_MS,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      // Callers set their own time limits. kafkajs would keep a timer running for each connection.
      enforceRequestTimeout: false,
      // Enough to try each broker. Callers do the patient retrying.
      retry: { retries: brokers.length, initialRetryTime: 10, maxRetryTime: 50 },
      // Every failure reaches a caller as an error, and kafkajs's debug lines hold what was sent.
      logLevel: kafkajs.logLevel.NOTHING,
      logCreator: () => () => {},
    });
  }

  /**
   * kafkajs's `Cluster`, which can fetch records and offsets outside any group. kafkajs gives one to a consumer's
   * partition assigner. The consumer that is made here for that purpose never runs.
   */
  async connectCluster(readUncommitted = false): Promise<Cluster> {
    if (!this.#clusters.has(readUncommitted)) {
      const keepCluster: PartitionAssigner = (config) => {
        this.#clusters.set(readUncommitted, config.cluster);
        return kafkajs.PartitionAssigners.roundRobin(config);
      };
      this.kafka.consumer({
        groupId: 'none',
        readUncommitted,
        allowAutoTopicCreation: false,
        partitionAssigners: [keepCluster],
      });
    }
    const cluster = this.#clusters.get(readUncommitted) as Cluster;
    await cluster.connect();
    return cluster;
  }

  /** Whether a quota holds its requests back, or did a moment ago. */
  get isThrottled(): boolean {
    return this.#throttleLeftMs() > 0;
  }

  /** As `within`, but the time for which a quota holds requests back is not taken for silence. */
  async within<Answer>(limitMs: number, request: Promise<Answer>): Promise<Answer> {
    try {
      return await within(limitMs, request);
    } catch (error) {
      if (error instanceof TimeoutError && this.isThrottled)
        return this.within(this.#throttleLeftMs(), request);
      throw error;
    }
  }

  /** Fails the requests that are out. kafkajs connects again for the next. */
  hangUp(reason: Error = new TimeoutError()): void {
    for (const socket of this.#sockets) socket.destroy(reason);
  }

  /** Fails the requests that are out, and any retry that kafkajs has planned. */
  close(): void {
    this.#isClosed = true;
    this.hangUp(new Error(CLOSED));
  }

  #throttleLeftMs(): number {
    return Math.max(...[...this.#sockets].map(throttledUntilMs)) + AFTER_THROTTLE_MS - Date.now();
  }

  #openSocket({ host: escapedHost, port, onConnect }: ISocketFactoryArgs): Socket {
    if (this.#isClosed) throw new Error(CLOSED);
    const host = escapedHost.replaceAll('|', ':');
    const { kafka, certificateAuthority: ca } = this.#settings;
    const socket = kafka.tls
      ? connectTls(
          { host, port, ca, ...kafka.clientCertificate, servername: isIP(host) ? undefined : host },
          onConnect,
        )
      : connect({ host, port }, onConnect);
    this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    // kafkajs adds a listener each time that it disconnects a dead socket, and Node would warn of a leak.
    socket.setMaxListeners(0);
    if (!this.#hasBeenAnswered) void this.#expectAnswer(socket);
    return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  }

  /** A broker that hangs still takes connections. A client's first request is a quick one, so it can move on to the next. */
  async #expectAnswer(socket: Socket): Promise<void> {
    try {
      await within(CONNECT_TIMEOUT_MS, once(socket, 'data'));
      this.#hasBeenAnswered = true;
    } catch (error) {
      if (error instanceof TimeoutError) socket.destroy(error);
    }
  }
}

function saslOf({ kafka: { sasl, oauth }, certificateAuthority }: ClusterSettings): SASLOptions | undefined {
  // A copy, because kafkajs writes into it.
  if (!oauth) return sasl && ({ ...sasl } as SASLOptions);
  return {
    mechanism: 'oauthbearer',
    oauthBearerProvider: async () => ({
      value: await currentToken(oauth, certificateAuthority),
      extensions: oauth.extensions,
    }),
  };
}

export interface KafkaFault extends Error {
  /** Set if a broker refused the request: `MESSAGE_TOO_LARGE`, for example. */
  type?: string;
  retriable?: boolean;
  /** The address, if a connection failed. */
  broker?: string;
  code?: string | number;
  /** Set if an offset was out of range. */
  partition?: number;
}

/** The first fault, which kafkajs wraps again at each layer that retries. */
export function rootCause(error: unknown): KafkaFault {
  const { cause } = error as Error;
  return cause ? rootCause(cause) : (error as KafkaFault);
}

export function describeFault(error: unknown): string {
  const { broker, message, code } = rootCause(error);
  // When every address of a host refuses, Node's error has a code and no message.
  return `Kafka${broker ? ` at ${broker}` : ''}: ${message}${message.endsWith(': ') ? code : ''}`;
}

/** Waiting will not mend this. kafkajs gives the same name to a connection that broke during a login. */
export function isLoginRefused(error: unknown): boolean {
  const { name, message, type } = rootCause(error);
  return (
    rootCause(error) instanceof TokenRefused ||
    type === 'UNSUPPORTED_SASL_MECHANISM' ||
    (name === 'KafkaJSSASLAuthenticationError' && !/connect/i.test(message))
  );
}
