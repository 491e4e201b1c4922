import { takeAlertRecords } from '../geofence/alert-records.ts';
import { Alerts } from '../geofence/alerts.ts';
import type { OutgoingRecord } from '../ports/log.ts';
import type { RowChange, Step } from '../ports/store.ts';
import { AlertMetrics } from '../stream/alert-metrics.ts';
import type { Context } from '../stream/context.ts';
import type { Entries } from '../stream/entries.ts';
import type { PackedMessage } from '../stream/messages.ts';
import { packErasure } from '../stream/signals.ts';
import type { Machine } from '../stream/topology.ts';
import { Comparer } from './comparer.ts';
import { Crowds } from './crowds.ts';
import { readSender } from './feed/around-feed.ts';
import { SavedComparer } from './saved-comparer.ts';

const WAITING = { table: 'around', key: 'waiting' };
/** All alerts of pairs go to one partition of `events`, so that one erasure follows all those of a vehicle. */
const EVENTS = { topic: 'events', partition: 0 } as const;

/** The `around` stage. Its topic has one partition, so one worker sees both vehicles of every pair. */
export class AroundMachine implements Machine<PackedMessage> {
  readonly #context: Context;
  readonly #alerts: Alerts;
  readonly #comparer: Comparer;
  readonly #saved: SavedComparer;
  #crowds!: Crowds;
  readonly #metrics: AlertMetrics;
  #waitingBefore = 0;
  #shownWaiting = Number.NaN;

  constructor(context: Context) {
    this.#context = context;
    this.#alerts = new Alerts(context.catalogue);
    this.#comparer = new Comparer(
      context.catalogue,
      this.#alerts,
      context.runtime.log.partitionCount('positions'),
    );
    this.#saved = new SavedComparer(this.#comparer);
    this.#metrics = new AlertMetrics(context.metrics);
  }

  restore(entries: Entries): void {
    this.#saved.restore(entries);
  }

  start(): void {
    this.#saved.resume();
    this.#crowds = new Crowds(this.#comparer, this.#context.logger);
  }

  decide(messages: readonly PackedMessage[], nowMs: number): Step {
    const [comparer, alerts] = [this.#comparer, this.#alerts];
    const outputs: OutgoingRecord[] = [];
    alerts.nowMs = nowMs;
    alerts.editedAtMs ||= nowMs;
    for (const message of messages) {
      const { partition, version } = readSender(message.key);
      if (message.kind === 'positions') comparer.add(partition, version, message.unpack());
      else if (message.kind === 'tick') comparer.tick(partition, message.content);
      else if (message.kind === 'expiry') comparer.expire(message.content.beforeMs);
      else if (message.kind === 'edits') {
        alerts.editedAtMs = message.timeMs;
        comparer.edit(partition, message.content.catalogueVersion);
      } else if (message.kind === 'erasure' && comparer.version >= 0) {
        // The stage hears of edits only once there is an `around` fence. Until then, there can be no pair to erase.
        comparer.erase(message.content);
        outputs.push(...this.#takeAlerts(), {
          ...EVENTS,
          value: packErasure({ ...message.content, ofPairs: true }),
        });
      }
    }
    comparer.advance();
    outputs.push(...this.#takeAlerts());
    const rows = [...this.#crowds.takeRows(nowMs), ...this.#takeWaitingRow()];
    // Which positions are compared together depends on where the batches end.
    return { entries: this.#saved.takeEntries(), rows, outputs, isUnrepeatable: true };
  }

  committed(): void {
    this.#metrics.commit();
  }

  #takeAlerts(): OutgoingRecord[] {
    // Pairs keep track of their own withheld alerts.
    this.#alerts.withholdingFor.clear();
    return takeAlertRecords(this.#alerts, EVENTS.partition, this.#metrics);
  }

  #takeWaitingRow(): RowChange[] {
    const { buffer, fences } = this.#comparer;
    // A cluster publishes alerts after their commit, so positions count for one more batch. A tick is sure to bring it.
    const isPublishing = this.#context.settings.cluster !== undefined && fences.length > 0;
    const count = Math.max(buffer.rowCount, isPublishing ? this.#waitingBefore : 0);
    this.#waitingBefore = buffer.rowCount;
    // A row costs more than an entry, so a count that is about right is left alone.
    if (count <= 4 * this.#shownWaiting && this.#shownWaiting <= 4 * count) return [];
    this.#shownWaiting = count;
    return [{ ...WAITING, value: count > 0 ? String(count) : null }];
  }
}

/** About how many positions the stage has read and has yet to compare. */
export async function countWaiting({ runtime }: Context): Promise<number> {
  const [count = '0'] = await runtime.store.get(WAITING.table, [WAITING.key]);
  return Number(count);
}
