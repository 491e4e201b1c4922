import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord, LogPlace } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import { BurstSpacer } from '../concurrency/burst-spacer.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { Turns } from '../concurrency/turns.ts';
import type { AlertBlock } from '../stream/blocks/alert-block.ts';
import type { Context } from '../stream/context.ts';
import type { Erasure } from '../stream/signals.ts';
import { eraseAcknowledgements } from './acknowledgements.ts';
import { newRound } from './backoff.ts';
import { countDelivery, isCapped } from './channels.ts';
import { eraseDeliveries, tombstoneKey } from './erasure.ts';
import { lastDeletionMs } from './former-destinations.ts';
import { noteErasure, readLastErasure } from './last-erasure.ts';
import { enqueue, queueOf } from './queue.ts';
import { admissionKeys, admitAlert, type Tallies } from './rate-limits.ts';
import { recipientsOfBlock } from './recipients.ts';
import { changeRecord, deliveryId, ownerOf, readRecords } from './records.ts';
import { channelOf, isRepeatFor, MAX_ALERT_AGE_MS } from './routing.ts';
import { transact } from './rows.ts';
import { loadTallies } from './tallies.ts';

const DELIVERIES_PER_WRITE = 50;

/** What the partitions of one process have in common. */
interface Shared {
  spacer: BurstSpacer;
  /** Full writes go one at a time. Side by side, they would lengthen each step of everyone else's message. */
  bursts: Turns;
}

const sharedByContext = new WeakMap<Context, Shared>();

type NewDelivery = Pick<DeliveryRecord, 'id' | 'alert' | 'destination' | 'origin'>;

/** Turns one batch of events into delivery records and jobs. Reading the same batch again sends nothing twice. */
export class Intake {
  readonly #context: Context;
  readonly #partition: number;
  readonly #lastDeletionMs: number;
  readonly #shared: Shared;
  readonly #pacer = new Pacer();
  readonly #unsaved = new Map<string, NewDelivery>();

  static async open(context: Context, partition: number): Promise<Intake> {
    await context.syncCatalogue();
    return new Intake(context, partition, await lastDeletionMs(context.runtime.store));
  }

  private constructor(context: Context, partition: number, lastDeletionMs: number) {
    this.#context = context;
    this.#partition = partition;
    this.#lastDeletionMs = lastDeletionMs;
    this.#shared = sharedByContext.get(context) ?? { spacer: new BurstSpacer(), bursts: new Turns() };
    sharedByContext.set(context, this.#shared);
  }

  /** False if no alert could have a recipient, so that the caller need not decode any. */
  get wantsAlerts(): boolean {
    return this.#context.catalogue.hasDestinations || this.#lastDeletionMs > 0;
  }

  async addAlerts(block: AlertBlock, origin: LogPlace): Promise<void> {
    for (const { alert, destination } of await recipientsOfBlock(
      this.#context,
      block,
      this.#lastDeletionMs,
    )) {
      if (isRepeatFor(alert, destination)) continue;
      if (alert.superseded && !(await this.#wasSent(alert, destination))) continue;
      const id = deliveryId(alert, destination);
      this.#unsaved.set(id, { id, alert, destination, origin });
      if (this.#unsaved.size < DELIVERIES_PER_WRITE) continue;
      await this.#shared.bursts.run(() => this.#pacer.pause().then(() => this.flush()));
    }
  }

  async erase(erasure: Erasure, place: LogPlace): Promise<void> {
    await this.flush();
    await noteErasure(this.#context.runtime.store, this.#partition, place);
    await eraseDeliveries(this.#context.runtime.store, erasure, place);
    await eraseAcknowledgements(this.#context.runtime.store, erasure, place.timeMs);
  }

  /** Records each new delivery, in one write with the caps and cooldowns that it uses, and then gives it a job. */
  async flush(): Promise<void> {
    if (this.#unsaved.size === 0) return;
    const { store, jobs } = this.#context.runtime;
    const [ids, deliveries] = [[...this.#unsaved.keys()], [...this.#unsaved.values()]];
    this.#unsaved.clear();
    const tallyKeys = deliveries.flatMap(({ id, alert, destination }) => [
      tombstoneKey(id, alert),
      ...admissionKeys(alert, destination),
    ]);

    const { known, created } = await transact(store, async () => {
      const [lastErasure, found, { tallies, changes }] = await Promise.all([
        readLastErasure(store, this.#partition),
        readRecords(store, ids),
        loadTallies(store, tallyKeys),
      ]);
      const created = deliveries
        .filter(({ id, alert }, index) => !found[index] && !tallies.has(tombstoneKey(id, alert)))
        .filter(({ origin }) => !lastErasure.follows(origin))
        .map((delivery) => newRecord(this.#context, delivery, tallies, this.#shared.spacer));
      const creations = created.flatMap((record) => changeRecord(undefined, record));
      return {
        changes: created.length > 0 ? [lastErasure.guard, ...creations, ...changes()] : [],
        result: { known: found.filter((record) => record !== undefined), created },
      };
    });
    for (const { status, destination } of created) {
      if (status === 'held') countDelivery(this.#context.metrics, channelOf(destination), 'held');
    }
    await enqueue(jobs, [...known, ...created]);
  }

  async #wasSent(withdrawn: Alert, destination: Destination): Promise<boolean> {
    await this.flush();
    const id = deliveryId({ ...withdrawn, superseded: undefined }, destination);
    const [record] = await readRecords(this.#context.runtime.store, [id]);
    return record !== undefined && record.status !== 'held';
  }
}

function newRecord(
  context: Context,
  delivery: NewDelivery,
  tallies: Tallies,
  spacer: BurstSpacer,
): DeliveryRecord {
  const { alert, destination } = delivery;
  const settings = context.settings.delivery;
  const nowMs = Date.now();
  const verdict =
    nowMs - Date.parse(alert.timestamp) > MAX_ALERT_AGE_MS
      ? { reason: 'The alert was over 24 hours old when its turn came.' }
      : admitAlert(tallies, alert, destination, { ...settings, nowMs }, isCapped(settings, destination));
  const record: DeliveryRecord = {
    ...delivery,
    ...verdict,
    vehicleName: vehicleNameOf(context, alert),
    status: verdict.reason === undefined ? 'pending' : 'held',
    attemptCount: 0,
    attempts: [],
    createdAtMs: nowMs,
    round: newRound(1, nowMs),
  };
  if (record.status === 'pending')
    record.round.dueAtMs += spacer.waitMs(`${queueOf(record)} ${ownerOf(record)}`);
  return record;
}

/** If the vehicle has changed hands since the alert, its name is the new owner's business. */
function vehicleNameOf({ catalogue }: Context, alert: Alert): string | undefined {
  const registration = catalogue.registration(alert.vehicleId);
  return registration?.owner === alert.owner ? registration?.name : undefined;
}
