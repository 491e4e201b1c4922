import { setMaxListeners } from 'node:events';
import type { DeliveryRecord } from '../../schemas/delivery.ts';
import type { Job } from '../ports/jobs.ts';
import type { Stop } from '../ports/log.ts';
import type { RowChange } from '../ports/store.ts';
import type { Context } from '../stream/context.ts';
import { afterAttempt, newRound } from './backoff.ts';
import { ATTEMPTS_AT_ONCE, Bulkheads } from './bulkheads.ts';
import { Channels, countDelivery, isCapped } from './channels.ts';
import { showAddress } from './delivery-view.ts';
import { alertMessage } from './message.ts';
import { enqueue, type JobPayload, QUEUES, type Queue, queueOf } from './queue.ts';
import { admissionKeys, admitAlert } from './rate-limits.ts';
import { presentRecipient, RECIPIENT_REMOVED, readdress } from './recipients.ts';
import { changeRecord, readRecords } from './records.ts';
import { channelOf, isSameAddress } from './routing.ts';
import { transact } from './rows.ts';
import type { Outcome } from './sender.ts';
import { loadTallies } from './tallies.ts';

const SAVE_AGAIN_MS = 500;
/** How long attempts under way may go on at a shutdown. One that is cut short is made again. */
const STOP_GRACE_MS = 3000;
const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 60_000;

/** Makes the attempts that are due, and records how each went. */
export async function startSending(context: Context): Promise<Stop> {
  const worker = new SendingWorker(context);
  const stops = await Promise.all(
    Object.values(QUEUES).map((queue) =>
      context.runtime.jobs.work(queue, ATTEMPTS_AT_ONCE, (job) => worker.run(queue, job)),
    ),
  );
  return () => worker.stop(stops);
}

class SendingWorker {
  readonly #context: Context;
  readonly #channels: Channels;
  readonly #bulkheads = { [QUEUES.urgent]: new Bulkheads(), [QUEUES.routine]: new Bulkheads() };
  readonly #cutShort = new AbortController();
  #isStopping = false;

  constructor(context: Context) {
    this.#context = context;
    this.#channels = new Channels(context.settings.delivery, context.logger, context.metrics);
    setMaxListeners(2 * ATTEMPTS_AT_ONCE, this.#cutShort.signal);
  }

  /** Resolves to the time at which to run the job again, or to undefined if it is done. */
  async run(queue: Queue, job: Job): Promise<number | undefined> {
    const payload: JobPayload = JSON.parse(job.payload);
    const bulkheads = this.#bulkheads[queue];
    try {
      return (
        bulkheads.postponement(payload, Date.now()) ??
        (await bulkheads.run(payload, () => this.#attempt(queue, payload)))
      );
    } catch (error) {
      if (this.#cutShort.signal.aborted) return Date.now();
      throw error;
    }
  }

  async stop(stopQueues: Stop[]): Promise<void> {
    this.#isStopping = true;
    const grace = setTimeout(() => {
      this.#cutShort.abort();
      // An abort does not reach a request that is still connecting.
      void this.#channels.close();
    }, STOP_GRACE_MS);
    await Promise.all(stopQueues.map((stop) => stop()));
    clearTimeout(grace);
    await this.#channels.close();
  }

  async #attempt(queue: Queue, payload: JobPayload): Promise<number | undefined> {
    const { runtime, settings } = this.#context;
    if (this.#isStopping) return Date.now();
    // Another process may just have taken the recipient off the fence.
    await this.#unlessCutShort(this.#context.syncCatalogue());
    const record = await transact(runtime.store, () => followFence(this.#context, payload.deliveryId));
    if (record?.status === 'held' && record.round.number === payload.round + 1) {
      countDelivery(this.#context.metrics, channelOf(record.destination), 'held');
    }
    if (record?.status !== 'pending') return undefined;
    if (record.round.number !== payload.round || queueOf(record) !== queue) {
      // The record belongs to another job, which must exist before this one ends.
      await enqueue(runtime.jobs, [record]);
      return undefined;
    }
    if (this.#isStopping || record.round.dueAtMs > Date.now()) return record.round.dueAtMs;

    const message = alertMessage(
      record,
      record.destination.timeZone ?? settings.timeZone,
      settings.publicUrl,
    );
    const startedAtMs = Date.now();
    const outcome = await this.#channels.send(record.destination, message, this.#cutShort.signal);
    const saved = await this.#save(record, outcome, startedAtMs);
    if (saved) this.#report(saved, outcome);
    if (saved?.status !== 'pending') return undefined;
    if (outcome.statusCode === 429) {
      // The receiver has a rate limit of its own. Routine messages stand back, so that they cannot use it up.
      const nowMs = Date.now();
      const waitMs =
        queue === QUEUES.urgent
          ? saved.round.dueAtMs - nowMs + MIN_PAUSE_MS
          : (outcome.retryAfterMs ?? MIN_PAUSE_MS);
      this.#bulkheads[QUEUES.routine].pause(payload, nowMs + Math.min(waitMs, MAX_PAUSE_MS), nowMs);
    }
    return saved.round.dueAtMs;
  }

  /** Waits out an outage of the store, because failing the job would send the message again. */
  async #save(
    sent: DeliveryRecord,
    outcome: Outcome,
    startedAtMs: number,
  ): Promise<DeliveryRecord | undefined> {
    const { store } = this.#context.runtime;
    for (;;) {
      try {
        return await transact(store, async () => {
          const [record] = await readRecords(store, [sent.id]);
          const result = record && afterAttempt(record, sent, outcome, startedAtMs);
          return { changes: result ? changeRecord(record, result) : [], result };
        });
      } catch (error) {
        if (this.#cutShort.signal.aborted) throw error;
        await new Promise((resolve) => setTimeout(resolve, SAVE_AGAIN_MS));
      }
    }
  }

  /** A wait for a server that is down must not hold up a shutdown. */
  #unlessCutShort(waiting: Promise<void>): Promise<void> {
    const { signal } = this.#cutShort;
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', reject);
      waiting.then(resolve, reject).finally(() => signal.removeEventListener('abort', reject));
    });
  }

  #report({ id, status, reason, destination, round }: DeliveryRecord, { outcome }: Outcome): void {
    const { logger, metrics } = this.#context;
    const details = { deliveryId: id, to: showAddress(destination), reason };
    if (status === 'pending' && round.failures === 1) logger.info(details, 'A message will be tried again');
    if (status !== 'failed') return;
    logger.warn(details, 'A message was not delivered');
    if (outcome === 'failed') countDelivery(metrics, channelOf(destination), 'expired');
  }
}

/**
 * Brings a pending delivery in line with its fence. If its recipient was removed, it is cancelled. If its recipient
 * was replaced, it starts a new round, under the new recipient's caps and cooldown.
 */
async function followFence(
  context: Context,
  id: string,
): Promise<{ changes: RowChange[]; result: DeliveryRecord | undefined }> {
  const { store } = context.runtime;
  const settings = context.settings.delivery;
  const [record] = await readRecords(store, [id]);
  if (record?.status !== 'pending') return { changes: [], result: record };
  const becomes = (result: DeliveryRecord, also: RowChange[] = []) => ({
    changes:
      JSON.stringify(result) === JSON.stringify(record) ? [] : [...changeRecord(record, result), ...also],
    result,
  });

  const { destination, guards } = await presentRecipient(context, record);
  if (!destination) return becomes({ ...record, status: 'cancelled', reason: RECIPIENT_REMOVED });
  const readdressed = readdress(record, destination);
  if (isSameAddress(destination, record.destination)) return becomes(readdressed);

  const { tallies, changes } = await loadTallies(store, admissionKeys(record.alert, destination));
  const limits = { ...settings, nowMs: Date.now() };
  const { reason, ...notes } = admitAlert(
    tallies,
    record.alert,
    destination,
    limits,
    isCapped(settings, destination),
  );
  const round = newRound(record.round.number + 1, limits.nowMs);
  const status = reason === undefined ? 'pending' : 'held';
  return becomes({ ...readdressed, ...notes, status, reason, round }, [...guards, ...changes()]);
}
