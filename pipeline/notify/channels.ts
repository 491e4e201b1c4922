import type { Logger } from 'pino';
import { Counter, type Registry } from 'prom-client';
import type { Channel } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import { type AddressRule, addressRule } from './address-rule.ts';
import type { Message } from './message.ts';
import { addressOf, channelOf, isProgram } from './routing.ts';
import type { Outcome, Sender } from './sender.ts';

export const ATTEMPT_TIMEOUT_MS = 15_000;
const METRIC = 'fenceline_deliveries_total';

/** The ways to send. A channel's libraries load at its first message. */
export class Channels {
  readonly #settings: DeliverySettings;
  readonly #logger: Logger;
  readonly #metrics: Registry;
  readonly #mayDial: AddressRule;
  readonly #senders = new Map<Channel, Promise<Sender>>();

  constructor(settings: DeliverySettings, logger: Logger, metrics: Registry) {
    this.#settings = settings;
    this.#logger = logger;
    this.#metrics = metrics;
    this.#mayDial = addressRule(settings.webhookAllow);
  }

  /** Makes one attempt. It rejects only if `stopping` cuts it short. */
  async send(destination: Destination, message: Message, stopping?: AbortSignal): Promise<Outcome> {
    const channel = channelOf(destination);
    const reason = missingProvider(this.#settings, channel);
    if (reason !== undefined) {
      this.#logger.warn({ channel, to: addressOf(destination), text: message.text }, `Not sent. ${reason}`);
    }
    const outcome: Outcome = reason
      ? { outcome: 'unconfigured', reason }
      : await this.#attempt(destination, message, stopping);
    countDelivery(this.#metrics, channel, outcome.outcome);
    return outcome;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#senders.values()].map(async (sender) => (await sender).close()));
  }

  async #attempt(destination: Destination, message: Message, stopping?: AbortSignal): Promise<Outcome> {
    // Not `AbortSignal.any`, which on Node 20 leaks memory for each attempt while `stopping` lives.
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, ATTEMPT_TIMEOUT_MS);
    stopping?.addEventListener('abort', abort);
    try {
      const sender = await this.#senderFor(channelOf(destination));
      return await sender.send(destination, message, attempt.signal);
    } catch (error) {
      stopping?.throwIfAborted();
      // Only the code: an error's message may hold a URL, or an address on the operator's network.
      const { code, name } = error as NodeJS.ErrnoException;
      const reason = attempt.signal.aborted
        ? `No answer came within ${ATTEMPT_TIMEOUT_MS / 1000} s.`
        : `The connection failed (${code ?? name}).`;
      return { outcome: 'failed', reason };
    } finally {
      clearTimeout(timer);
      stopping?.removeEventListener('abort', abort);
    }
  }

  #senderFor(channel: Channel): Promise<Sender> {
    const sender = this.#senders.get(channel) ?? this.#load(channel);
    this.#senders.set(channel, sender);
    return sender;
  }

  async #load(channel: Channel): Promise<Sender> {
    const { twilio, mail, mqtt } = this.#settings;
    if (channel === 'sms' && twilio) return (await import('./sms-sender.ts')).smsSender(twilio);
    if (channel === 'email' && mail) return (await import('./mail-sender.ts')).mailSender(mail);
    if (channel === 'mqtt' && mqtt) return (await import('./mqtt-sender.ts')).mqttSender(mqtt);
    return (await import('./webhook-sender.ts')).webhookSender(this.#mayDial);
  }
}

/** Says what to set, if the channel cannot send. */
export function missingProvider(
  { twilio, mail, mqtt }: DeliverySettings,
  channel: Channel,
): string | undefined {
  if (channel === 'sms' && !twilio) {
    return 'No SMS provider is set, so texts are only logged. Set FENCELINE_TWILIO_ACCOUNT_SID, FENCELINE_TWILIO_AUTH_TOKEN and FENCELINE_TWILIO_FROM.';
  }
  if (channel === 'email' && !mail) {
    return 'No mail server is set, so e-mails are only logged. Set FENCELINE_SMTP_URL and FENCELINE_MAIL_FROM.';
  }
  if (channel === 'mqtt' && !mqtt) {
    return 'No MQTT broker is set, so its messages are only logged. Set FENCELINE_MQTT_URL.';
  }
  return undefined;
}

/** Only texts and e-mails that are really sent have caps, since those cost money or fill an inbox. */
export function isCapped(settings: DeliverySettings, destination: Destination): boolean {
  return !isProgram(destination) && missingProvider(settings, channelOf(destination)) === undefined;
}

export function countDelivery(
  metrics: Registry,
  channel: Channel,
  outcome: Outcome['outcome'] | 'held' | 'expired',
): void {
  const counter =
    (metrics.getSingleMetric(METRIC) as Counter | undefined) ??
    new Counter({
      name: METRIC,
      help: 'Attempts to notify, and messages held back or given up',
      labelNames: ['channel', 'outcome'],
      registers: [metrics],
    });
  counter.inc({ channel, outcome });
}
