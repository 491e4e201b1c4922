import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MqttClient } from 'mqtt';
import type { MqttSettings } from '../../../schemas/settings.ts';
import { retryUntilDone } from '../../concurrency/retry.ts';
import type { Store } from '../../ports/store.ts';
import type { Context } from '../../stream/context.ts';
import { connectToBroker } from '../../stream/mqtt-client.ts';
import type { ConnectionState, OpenConnection } from '../connections.ts';
import type { MqttMessage } from './mqtt.ts';
import { MqttBatches } from './mqtt-batches.ts';

/** Holds the client id that we made, and what each session has subscribed to. */
const TABLE = 'mqtt-sessions';
const SESSION_SECONDS = 7 * 24 * 3600;
/** How many messages the broker may send ahead of our acknowledgements, and so the most in a batch. */
const MAX_IN_FLIGHT = 4000;
/** A quiet broker is asked this often whether it is there. A keep-alive as short would drop good connections. */
const PING_MS = 1000;
/** With no word from the broker for this long, timers wait. */
const DOUBT_MS = 2500;
/** After this long, devices cannot have reached it either. */
const OUTAGE_MS = 10_000;
const MAX_CLOSE_MS = 2000;
const DO_NOT_SEND_RETAINED = 2;

type TakeIn = (messages: MqttMessage[]) => Promise<void>;

export async function openSession(
  context: Context,
  settings: MqttSettings,
  number: number,
  takeIn: TakeIn,
): Promise<OpenConnection> {
  const { topics, sessionCount } = settings;
  const firstId = settings.clientId ?? (await ownClientId(context.runtime.store));
  // With the count in the group's name, sessions that are no longer used take no share from those that are.
  const share = sessionCount > 1 ? `$share/${encodeURIComponent(firstId)}-${sessionCount}/` : '';
  const filters = topics.map((topic) => share + topic);
  return new Session(context, settings, number > 1 ? `${firstId}-${number}` : firstId, filters, takeIn);
}

/** With a fixed default, a second installation on the same broker would take this one's session and its messages. */
async function ownClientId(store: Store): Promise<string> {
  const value = `fenceline${randomBytes(5).toString('hex')}`;
  await store.write([{ table: TABLE, key: 'client-id', value, expected: null }]);
  return (await store.get(TABLE, ['client-id']))[0] as string;
}

/** A lasting session: the broker keeps its messages while we are away. */
class Session implements OpenConnection {
  readonly #context: Context;
  readonly #filters: string[];
  readonly #client: MqttClient;
  readonly #batches: MqttBatches;
  readonly #closing = new AbortController();
  readonly #pulse = setInterval(() => this.#checkUp(), PING_MS);
  /** Set while it is connected and subscribed. */
  #sinceMs: number | undefined;
  #heardAtMs = Date.now();
  #isSubscribing = false;
  #fault: string | undefined;

  constructor(context: Context, settings: MqttSettings, clientId: string, filters: string[], takeIn: TakeIn) {
    this.#context = context;
    this.#filters = filters;
    const client = connectToBroker(settings, {
      clientId,
      clean: false,
      resubscribe: false,
      reconnectOnConnackError: true,
      properties: { sessionExpiryInterval: SESSION_SECONDS, receiveMaximum: MAX_IN_FLIGHT },
    });
    this.#client = client;
    this.#batches = new MqttBatches(client, (messages) =>
      retryUntilDone(() => takeIn(messages), {
        signal: this.#closing.signal,
        onFailure(err, isWorthLogging): void {
          if (isWorthLogging) context.logger.warn({ err }, 'MQTT messages cannot be stored yet');
        },
      }),
    );
    let cause: string | undefined;
    client.on('packetreceive', () => this.#hear());
    client.on('connect', ({ sessionPresent }) => void this.#subscribe(sessionPresent));
    client.on('error', (error) => {
      cause = error.message || (error as NodeJS.ErrnoException).code;
    });
    // The error comes before the close or just after it.
    client.on('close', () => {
      this.#sinceMs = undefined;
      setImmediate(() => {
        this.#fail(`There is no connection to the broker: ${cause ?? 'it was closed'}.`);
        cause = undefined;
      });
    });
  }

  state(): ConnectionState {
    const quietMs = Date.now() - this.#heardAtMs;
    if (this.#sinceMs === undefined) return { problem: this.#fault };
    if (quietMs < DOUBT_MS) return { sinceMs: this.#sinceMs };
    return quietMs > OUTAGE_MS && !this.#batches.isBusy ? { problem: 'The broker does not answer.' } : {};
  }

  async close(): Promise<void> {
    const atMost = (work: Promise<void>): Promise<void> =>
      Promise.race([work, sleep(MAX_CLOSE_MS, undefined, { ref: false })]);
    clearInterval(this.#pulse);
    this.#closing.abort();
    await atMost(this.#batches.stop());
    // An orderly end would send the acknowledgements of a batch that is not stored.
    await atMost(this.#client.endAsync(this.#batches.isBusy));
    this.#client.stream.destroy();
  }

  #hear(): void {
    const nowMs = Date.now();
    if (this.#sinceMs !== undefined && nowMs - this.#heardAtMs > OUTAGE_MS) this.#sinceMs = nowMs;
    this.#heardAtMs = nowMs;
  }

  #checkUp(): void {
    if (!this.#client.connected) return;
    if (this.#sinceMs === undefined) void this.#subscribe(true);
    else if (Date.now() - this.#heardAtMs > PING_MS / 2) this.#client.sendPing();
  }

  async #subscribe(isResumed: boolean): Promise<void> {
    if (this.#isSubscribing) return;
    this.#isSubscribing = true;
    const [client, filters] = [this.#client, this.#filters];
    const { runtime, logger } = this.#context;
    const { clientId } = client.options;
    const key = `filters/${clientId}`;
    try {
      const granted = await client.subscribeAsync(filters, { qos: 1, rh: DO_NOT_SEND_RETAINED });
      if (granted.some(({ qos }) => qos === 0))
        logger.warn('The MQTT broker grants only QoS 0, which can lose messages');
      // The session also remembers the topics of earlier settings.
      const [saved] = await runtime.store.get(TABLE, [key]);
      const former = (JSON.parse(saved ?? '[]') as string[]).filter((filter) => !filters.includes(filter));
      if (former.length > 0) await client.unsubscribeAsync(former);
      const value = JSON.stringify(filters);
      if (value !== saved) await runtime.store.write([{ table: TABLE, key, value }]);
      if (saved && !isResumed) logger.warn('The MQTT broker has lost our session, and any messages in it');
      if (!client.connected) return;
      logger.info({ clientId, topics: filters }, 'Subscribed to the MQTT broker');
      this.#sinceMs = Date.now();
      this.#fault = undefined;
    } catch (error) {
      if (client.connected) this.#fail(`The subscription failed: ${(error as Error).message}.`);
    } finally {
      this.#isSubscribing = false;
    }
  }

  #fail(fault: string): void {
    if (fault !== this.#fault && !this.#closing.signal.aborted) this.#context.logger.warn(`MQTT: ${fault}`);
    this.#fault = fault;
  }
}
