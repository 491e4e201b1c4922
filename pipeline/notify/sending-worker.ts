import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { DeliveryRecord } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { Settings } from '../../schemas/settings.ts';
import type { Job } from '../ports/jobs.ts';
import type { Stop } from '../ports/log.ts';
import { Channels, countDelivery } from './channels.ts';
import { showAddress } from './delivery-view.ts';
import type { NoticeIntake } from './intake.ts';
import { ATTEMPTS_AT_ONCE, Lanes } from './lanes.ts';
import { alertMessage } from './message.ts';
import { channelOf, isSameAddress } from './notification.ts';
import { nextAttemptAtMs } from './notification-retry.ts';
import { DELIVERY_QUEUE, type Errand } from './queue.ts';
import { changeRecord, ownerOf, readRecords } from './records.ts';
import { transact } from './rows.ts';
import type { Outcome } from './sender.ts';

const ATTEMPTS_KEPT = 10;
const SAVE_AGAIN_MS = 500;
/** How long attempts under way may go on at a shutdown. One that is cut short is made again. */
const STOP_GRACE_MS = 3000;

export interface Outpost extends NoticeIntake {
  settings: Pick<Settings, 'delivery' | 'timeZone'>;
  logger: Logger;
  catalogue: { fence(owner: string, id: string): { definition: { notify?: Destination[] } } | undefined };
}

/** Makes the attempts that are due, and records how each went. */
export async function startSending(outpost: Outpost): Promise<Stop> {
  const worker = new SendingWorker(outpost);
  const stopJobs = await outpost.runtime.jobs.work(DELIVERY_QUEUE, ATTEMPTS_AT_ONCE, (job) =>
    worker.run(job),
  );
  return () => worker.stop(stopJobs);
}

class SendingWorker {
  readonly #outpost: Outpost;
  readonly #channels: Channels;
  readonly #lanes = new Lanes();
  readonly #cutShort = new AbortController();
  #isStopping = false;

  constructor(outpost: Outpost) {
    this.#outpost = outpost;
    this.#channels = new Channels(outpost.settings.delivery, outpost.logger, outpost.metrics);
    setMaxListeners(ATTEMPTS_AT_ONCE, this.#cutShort.signal);
  }

  async run(job: Job): Promise<number | undefined> {
    const errand: Errand = JSON.parse(job.payload);
    try {
      return (
        this.#lanes.postponement(errand, Date.now()) ??
        (await this.#lanes.run(errand, () => this.#attempt(errand)))
      );
    } catch (error) {
      if (this.#cutShort.signal.aborted) return Date.now();
      throw error;
    }
  }

  async stop(stopJobs: Stop): Promise<void> {
    this.#isStopping = true;
    const grace = setTimeout(() => {
      this.#cutShort.abort();
      // An abort does not reach a request that is still connecting.
      void this.#channels.close();
    }, STOP_GRACE_MS);
    await stopJobs();
    clearTimeout(grace);
    await this.#channels.close();
  }

  async #attempt(errand: Errand): Promise<number | undefined> {
    const { runtime, settings, catalogue } = this.#outpost;
    const [record] = await readRecords(runtime.store, [errand.deliveryId]);
    if (!isAwaiting(record, errand)) return undefined;
    if (this.#isStopping || record.round.dueAtMs > Date.now()) return record.round.dueAtMs;

    // A secret that has been changed since is the one that the receiver now knows.
    const current = catalogue.fence(ownerOf(record), record.alert.fenceId)?.definition.notify ?? [];
    const sameAddress = current.filter((other) => isSameAddress(other, record.destination));
    const isUnchanged = sameAddress.some(({ secret }) => secret === record.destination.secret);
    const destination = (!isUnchanged && sameAddress[0]) || record.destination;

    const message = alertMessage(record, record.destination.timeZone ?? settings.timeZone);
    const startedAtMs = Date.now();
    const outcome = await this.#channels.send(destination, message, this.#cutShort.signal);
    const saved = await this.#save(errand, outcome, startedAtMs);
    if (saved) this.#report(saved, outcome);
    return saved?.status === 'pending' ? saved.round.dueAtMs : undefined;
  }

  /** Waits out an outage of the store, since to fail the job would send the message again. */
  async #save(errand: Errand, outcome: Outcome, startedAtMs: number): Promise<DeliveryRecord | undefined> {
    const { store } = this.#outpost.runtime;
    for (;;) {
      try {
        return await transact(store, async () => {
          const [record] = await readRecords(store, [errand.deliveryId]);
          if (!isAwaiting(record, errand)) return { changes: [], result: undefined };
          const result = afterAttempt(record, outcome, startedAtMs, Date.now());
          return { changes: changeRecord(record, result), result };
        });
      } catch (error) {
        if (this.#cutShort.signal.aborted) throw error;
        await sleep(SAVE_AGAIN_MS);
      }
    }
  }

  #report({ id, status, reason, destination, round }: DeliveryRecord, { outcome }: Outcome): void {
    const { logger, metrics } = this.#outpost;
    const details = { deliveryId: id, to: showAddress(destination), reason };
    if (status === 'pending' && round.failures === 1) logger.info(details, 'A message will be tried again');
    if (status !== 'failed') return;
    logger.warn(details, 'A message was not delivered');
    if (outcome === 'failed') countDelivery(metrics, channelOf(destination), 'expired');
  }
}

function isAwaiting(record: DeliveryRecord | undefined, errand: Errand): record is DeliveryRecord {
  return record?.status === 'pending' && record.round.number === errand.round;
}

function afterAttempt(
  record: DeliveryRecord,
  result: Outcome,
  startedAtMs: number,
  nowMs: number,
): DeliveryRecord {
  const { retryAfterMs, ...attempt } = result;
  const tried: DeliveryRecord = {
    ...record,
    reason: attempt.reason,
    attemptCount: record.attemptCount + 1,
    attempts: [...record.attempts, { at: new Date(startedAtMs).toISOString(), ...attempt }].slice(
      -ATTEMPTS_KEPT,
    ),
  };
  if (attempt.outcome === 'refused') return { ...tried, status: 'failed' };
  if (attempt.outcome !== 'failed') return { ...tried, status: attempt.outcome };
  const round = { ...record.round, failures: record.round.failures + 1 };
  const dueAtMs = nextAttemptAtMs(round, nowMs, Math.random(), retryAfterMs);
  if (dueAtMs !== undefined) return { ...tried, round: { ...round, dueAtMs } };
  return { ...tried, status: 'failed', reason: `${attempt.reason} No retry is left within 24 hours.` };
}
