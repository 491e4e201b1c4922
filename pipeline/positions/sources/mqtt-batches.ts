import { setImmediate as endOfTurn } from 'node:timers/promises';
import type { IPublishPacket, MqttClient } from 'mqtt';
import type { MqttMessage } from './mqtt.ts';

/**
 * Stores a client's messages in batches, and acknowledges each batch once it is stored.
 *
 * The client hands over one message at a time, and acknowledges it before it hands over the next. That would cost a sync
 * for each. So its socket is corked while a batch is gathered and stored: the acknowledgements wait in its buffer, and
 * are lost with it if the connection or the process ends first.
 */
export class MqttBatches {
  readonly #store: (messages: MqttMessage[]) => Promise<void>;
  #gathering: MqttMessage[] | undefined;
  /** Resolves when the batch under way has been stored or given up. */
  #current: Promise<void> | undefined;
  #isStopped = false;

  constructor(client: MqttClient, store: (messages: MqttMessage[]) => Promise<void>) {
    this.#store = store;
    client.handleMessage = (packet, acknowledge) => this.#take(client.stream, packet, acknowledge);
  }

  get isBusy(): boolean {
    return this.#current !== undefined;
  }

  /** Takes no more, and resolves when the batch under way is done. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#current;
  }

  #take(stream: MqttClient['stream'], packet: IPublishPacket, acknowledge: () => void): void {
    // The client would send the acknowledgement on its next connection, with no cork to hold it.
    if (stream.destroyed || this.#isStopped) return;
    if (!this.#current) this.#current = this.#gatherAndStore(stream);
    if (this.#gathering) {
      this.#gathering.push(packet as MqttMessage);
      acknowledge();
    } else void this.#current.then(() => this.#take(stream, packet, acknowledge));
  }

  async #gatherAndStore(stream: MqttClient['stream']): Promise<void> {
    const messages: MqttMessage[] = [];
    // When the other side ends, a socket sends all that it holds, corked or not.
    const drop = (): void => void stream.destroy();
    stream.prependListener('end', drop);
    stream.cork();
    this.#gathering = messages;
    await endOfTurn();
    this.#gathering = undefined;
    await this.#store(messages).then(() => stream.uncork(), drop);
    stream.removeListener('end', drop);
    this.#current = undefined;
  }
}
