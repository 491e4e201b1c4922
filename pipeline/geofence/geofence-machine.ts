import { AroundFeed } from '../around/feed/around-feed.ts';
import { reportUnjudged } from '../fences/unjudged-pairs.ts';
import type { OutgoingRecord } from '../ports/log.ts';
import { AlertMetrics } from '../stream/alert-metrics.ts';
import { PositionRecords } from '../stream/blocks/partitioning.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { Context } from '../stream/context.ts';
import type { Entries } from '../stream/entries.ts';
import type { PackedMessage } from '../stream/messages.ts';
import { type Edits, packEdits } from '../stream/signals.ts';
import { askForTick } from '../stream/ticker.ts';
import type { Decision, Machine } from '../stream/topology.ts';
import { packLegs } from '../trips/legs.ts';
import { takeAlertRecords } from './alert-records.ts';
import { Corrections } from './repair/corrections.ts';
import { SavedGeofencer } from './saved-geofencer.ts';
import { releaseWithheld } from './withheld.ts';

/** No position packs smaller, so this overestimates a batch's rows. */
const MIN_ROW_BYTES = 28;
/**
 * Fences can make a thousand alerts of one position, so a step ends after so much work. `least` is 1,500 alerts. A
 * large batch gets more, since each of its steps goes through all of its rows.
 */
const STEP_WORK = { least: 30_000, perRow: 20, most: 1_500_000 };
/** How many owners with too much work a step passes over, to get to the others. */
const MAX_HEAVY_OWNERS = 4;

type PositionsMessage = PackedMessage & { kind: 'positions' };

/** The worker writes this to its own partition, so a sweep's steps take their turns among the positions. */
interface SweepStep extends Edits {
  isSweepStep: true;
}

/** One partition of the geofence stage: it plays the partition's log to the engine, in order. */
export class GeofenceMachine implements Machine<PackedMessage> {
  readonly #context: Context;
  readonly #partition: number;
  readonly #saved: SavedGeofencer;
  readonly #corrections: Corrections;
  readonly #around: AroundFeed;
  readonly #metrics: AlertMetrics;
  #awaitsStep = false;

  constructor(context: Context, partition: number) {
    this.#context = context;
    this.#partition = partition;
    this.#saved = new SavedGeofencer(context.catalogue, context.settings.stopRule);
    this.#saved.geofencer.vehicles.budget.enforce(context.runtime.log.partitionCount('positions'));
    this.#corrections = new Corrections(this.#saved.geofencer, partition);
    this.#around = new AroundFeed(context.catalogue, this.#saved.geofencer, partition);
    this.#metrics = new AlertMetrics(context.metrics);
  }

  restore(entries: Entries): void {
    this.#saved.restore(entries);
  }

  start(): void {
    this.#context.runtime.cells.searchIn?.(this.#saved.geofencer.vehicles);
    this.#askForTick();
  }

  decide(messages: readonly PackedMessage[], nowMs: number): Decision {
    const [saved, partition] = [this.#saved, this.#partition];
    const { geofencer } = saved;
    const mostRows = Math.ceil(messages.reduce((sum, { value }) => sum + value.length, 0) / MIN_ROW_BYTES);
    const tracks = new PositionRecords('tracks', partition, mostRows);
    const outputs: OutgoingRecord[] = [];
    const flush = (): void => {
      for (const value of packLegs(geofencer.trips.legs.take()))
        outputs.push({ topic: 'events', partition, value });
      outputs.push(...takeAlertRecords(geofencer.alerts, partition, this.#metrics));
      outputs.push(...tracks.take());
    };
    geofencer.keep = (position: PositionRow): void => tracks.add(position);

    this.#context.catalogue.forgetOldReplacements(nowMs);
    saved.begin(nowMs);
    const stepWork = Math.min(STEP_WORK.least + STEP_WORK.perRow * mostRows, STEP_WORK.most);
    const workLimit = geofencer.work + stepWork;
    const heavyOwners = new Set<string>();
    let next = 0;
    while (next < messages.length && geofencer.work < workLimit) {
      if (messages[next].kind !== 'positions') {
        this.#takeSignal(messages[next++], outputs, flush);
        continue;
      }
      // Blocks that follow one another are judged together, which is quicker.
      let end = next;
      while (messages[end]?.kind === 'positions') end++;
      if (this.#judge(messages.slice(next, end) as PositionsMessage[], workLimit)) next = end;
      else heavyOwners.add(geofencer.lastOwner);
    }
    const hasPassedTick = this.#letOthersPass(messages.slice(next), stepWork, heavyOwners);
    releaseWithheld(geofencer);
    flush();
    outputs.push(...reportUnjudged(this.#context, geofencer.vehicles.budget, nowMs), ...this.#around.take());
    outputs.push(...this.#askForStep());
    this.#askForTick();
    if (this.#around.isActive) askForTick(this.#context, 0);
    return {
      entries: saved.takeEntries(),
      holdsVehicles: true,
      rows: this.#corrections.takeReceipts(),
      outputs,
      resumeAt: messages[next]?.offset,
      isUnrepeatable: hasPassedTick,
    };
  }

  committed(): void {
    this.#metrics.commit();
  }

  /**
   * Goes on with the positions that a step has not reached, and passes over each owner who uses up a step's work. A
   * position may so come before a tick, but never before an edit or an erasure. Tells whether there was such a tick.
   */
  #letOthersPass(rest: readonly PackedMessage[], work: number, heavyOwners: Set<string>): boolean {
    const { geofencer } = this.#saved;
    const end = rest.findIndex(
      (message) => message.kind !== 'positions' && message.kind !== 'tick' && !isSweepStep(message),
    );
    const reached = end === -1 ? rest : rest.slice(0, end);
    const blocks = reached.filter((message) => message.kind === 'positions');
    const mustWait = (vehicleId: string): boolean =>
      heavyOwners.has(geofencer.view.profileOf(vehicleId).owner);
    while (blocks.length > 0 && heavyOwners.size < MAX_HEAVY_OWNERS) {
      const workLimit = geofencer.work + work;
      this.#judge(blocks, workLimit, mustWait);
      if (geofencer.work < workLimit) break;
      heavyOwners.add(geofencer.lastOwner);
    }
    return reached.some(({ kind }) => kind === 'tick');
  }

  /** Tells whether it got through all of their positions. */
  #judge(
    messages: PositionsMessage[],
    workLimit: number,
    mustWait?: (vehicleId: string) => boolean,
  ): boolean {
    const { geofencer, partlyJudged } = this.#saved;
    const blocks = messages.map((message) => message.unpack());
    for (const block of blocks) this.#metrics.notePositions(block);
    const taken = messages.map(
      (message, at) => partlyJudged.take(message) ?? new Uint8Array(blocks[at].rowCount),
    );
    // The log is read again from before the blocks that went ahead of their turn.
    if (geofencer.takeAll(blocks, workLimit, taken, mustWait) && !mustWait) return true;
    for (const [at, message] of messages.entries()) partlyJudged.keep(message, taken[at]);
    return false;
  }

  /** `flush` adds all that the engine has raised so far to the outputs. */
  #takeSignal(message: PackedMessage, outputs: OutgoingRecord[], flush: () => void): void {
    const [saved, partition] = [this.#saved, this.#partition];
    const { geofencer } = saved;
    if (message.kind === 'correction') flush();
    outputs.push(...this.#corrections.take(message));
    if (message.kind === 'tick') {
      geofencer.tick(message.content);
      releaseWithheld(geofencer, message.content);
    } else if (isSweepStep(message)) {
      geofencer.rechecker.step();
      this.#awaitsStep = false;
    } else if (message.kind === 'edits') {
      geofencer.alerts.editedAtMs = message.timeMs;
      saved.applyEdits(message.content.catalogueVersion);
    } else if (message.kind === 'expiry') saved.expire(message.content.beforeMs);
    else if (message.kind === 'erasure') {
      const { vehicleId, keepsVehicle } = message.content;
      const slot = geofencer.vehicles.slotOf(vehicleId);
      // What a waiting edit raises must come before the erasure.
      if (slot !== undefined) geofencer.rechecker.catchUp(slot);
      if (!keepsVehicle) saved.remove(vehicleId);
      const { value } = message;
      flush();
      outputs.push({ topic: 'events', partition, value }, { topic: 'tracks', partition, value });
    }
    this.#around.forward(message);
  }

  #askForStep(): OutgoingRecord[] {
    const { rechecker, version } = this.#saved.geofencer;
    if (!rechecker.sweep || this.#awaitsStep) return [];
    this.#awaitsStep = true;
    const step: SweepStep = { catalogueVersion: version, isSweepStep: true };
    return [{ topic: 'positions', partition: this.#partition, value: packEdits(step) }];
  }

  #askForTick(): void {
    const { alerts, nextWaitEndMs, trips } = this.#saved.geofencer;
    askForTick(this.#context, alerts.withholdingFor.size > 0 ? 0 : Math.min(nextWaitEndMs, trips.nextLookMs));
  }
}

function isSweepStep(message: PackedMessage): boolean {
  return message.kind === 'edits' && 'isSweepStep' in message.content;
}
