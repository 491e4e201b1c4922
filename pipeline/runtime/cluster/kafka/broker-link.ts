import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { Connection, type Exchange, refusalType } from './protocol.ts';

const CONNECT_TIMEOUT_MS = 4000;
const ANSWER_TIMEOUT_MS = 8000;
const KEEP_ALIVE_MS = 30_000;
/** SaslHandshake and SaslAuthenticate, by API key. */
const SASL_VERSIONS = { 17: { maxVersion: 1 }, 36: { maxVersion: 1 } };

// Every failure reaches a caller as an error, and kafkajs's debug lines hold what was sent.
const ignore = (): void => {};
const silentLogger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  namespace: (): object => silentLogger,
};

interface Session {
  connection: Connection;
  socket: Socket;
  ready: Promise<unknown>;
  hasAnswered: boolean;
  /** Fails each request that waits for an answer. */
  waiting: Set<(error: Error) => void>;
}

/**
 * One connection to one broker, opened when it is needed and again after any failure.
 * A broker answers a connection's requests one by one, so whatever waits long needs a link of its own.
 */
export class BrokerLink {
  readonly address: string;
  readonly #settings: ClusterSettings;
  #session: Session | undefined;
  #isClosed = false;

  constructor(address: string, settings: ClusterSettings) {
    this.address = address;
    this.#settings = settings;
  }

  /** `holdMs` is how long the broker may rightly take, beyond the usual. */
  send<Answer>(exchange: Exchange<Answer>, holdMs = 0): Promise<Answer> {
    if (this.#isClosed) return Promise.reject(new Error('The connection to Kafka has been closed'));
    this.#session ??= this.#open();
    const session = this.#session;
    return new Promise((resolve, reject) => {
      let bytesRead = session.socket.bytesRead;
      // After a long pause of this process, timers run before the answers that arrived meanwhile are read.
      const timer = setTimeout(setImmediate, ANSWER_TIMEOUT_MS + holdMs, () => {
        if (!session.waiting.has(fail)) return;
        if (session.socket.bytesRead === bytesRead) this.#drop(session, new Error('no answer in time'));
        else timer.refresh();
        bytesRead = session.socket.bytesRead;
      });
      const settle = (): void => {
        clearTimeout(timer);
        session.waiting.delete(fail);
      };
      const fail = (error: Error): void => {
        settle();
        reject(error);
      };
      session.waiting.add(fail);
      session.ready
        .then(() => session.connection.send(exchange))
        .then(
          (answer) => {
            settle();
            session.hasAnswered = true;
            resolve(answer);
          },
          (error) => (refusalType(error) ? fail(error) : this.#drop(session, error)),
        );
    });
  }

  close(): void {
    this.#isClosed = true;
    if (this.#session) this.#drop(this.#session, new Error('the connection has been closed'));
  }

  #open(): Session {
    const { prefix, kafka } = this.#settings;
    const socket = this.#openSocket();
    const connection = new Connection({
      clientId: prefix,
      sasl: kafka.sasl && { ...kafka.sasl },
      logger: silentLogger,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: ANSWER_TIMEOUT_MS,
      enforceRequestTimeout: false,
      socketFactory: ({ onConnect }: { onConnect(): void }): Socket =>
        socket.once(kafka.tls ? 'secureConnect' : 'connect', onConnect),
    });
    stopTimerSpin(connection);
    connection.setVersions(SASL_VERSIONS);
    connection.setSupportAuthenticationProtocol(true);

    const ready = connection.connect().then(() => connection.authenticate());
    const session: Session = { connection, socket, ready, hasAnswered: false, waiting: new Set() };
    const drop = (error: Error): void => this.#drop(session, error);
    ready.catch(drop);
    // A broker that refuses a login says why and then hangs up: the reason must come first.
    once(socket, 'close').then(() => setImmediate(drop, new Error('the broker closed the connection')), drop);
    return session;
  }

  #openSocket(): Socket {
    const colon = this.address.lastIndexOf(':');
    const host = this.address.slice(0, colon).replace(/^\[|\]$/g, '');
    const port = Number(this.address.slice(colon + 1));
    const { kafka, certificateAuthority: ca } = this.#settings;
    const socket = kafka.tls
      ? connectTls({ host, port, ca, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  }

  #drop(session: Session, cause: Error): void {
    if (this.#session !== session) return;
    this.#session = undefined;
    const error = explain(this.address, cause, session.hasAnswered);
    for (const fail of session.waiting) fail(error);
    // With an error, so that kafkajs lets go of its requests and of its timer for connecting.
    session.socket.destroy(error);
    session.connection.requestQueue.destroy();
  }
}

/** The name of an error that waiting will not mend. */
export const LOGIN_REFUSED = 'KafkaLoginRefused';

function explain(address: string, cause: NodeJS.ErrnoException, hasAnswered: boolean): Error {
  const reason = cause.message || String(cause.code);
  // Hanging up is all that a broker does about a client that speaks the wrong one of these.
  const advice =
    !hasAnswered && /closed|reset|disconnected/i.test(reason) ? '. Check the TLS and SASL settings' : '';
  const error = new Error(`Kafka at ${address}: ${reason}${advice}`);
  // kafkajs gives a connection that broke during a login the same name as a refusal.
  const isRefused = cause.name === 'KafkaJSSASLAuthenticationError' && !/connect/i.test(reason);
  if (isRefused || refusalType(cause) === 'UNSUPPORTED_SASL_MECHANISM') error.name = LOGIN_REFUSED;
  return error;
}

/** kafkajs looks at its queue of throttled requests every millisecond, even when that is empty. */
function stopTimerSpin({ requestQueue }: Connection): void {
  const schedule = requestQueue.scheduleCheckPendingRequests.bind(requestQueue);
  requestQueue.scheduleCheckPendingRequests = (): void => {
    if (requestQueue.pending.length > 0) schedule();
  };
}
