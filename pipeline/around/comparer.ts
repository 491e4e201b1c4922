import type { Catalogue } from '../fences/catalogue.ts';
import type { Alerts } from '../geofence/alerts.ts';
import { Uptime } from '../geofence/uptime.ts';
import type { PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import type { Erasure, Tick } from '../stream/signals.ts';
import { aroundFencesAt } from './feed/around-scopes.ts';
import { Matcher } from './matcher.ts';
import { MovingFence } from './moving-fence.ts';
import { keyOfFence } from './pair-book.ts';
import { PairJudge } from './pair-judge.ts';
import { ReorderBuffer } from './reorder-buffer.ts';

/** One process can still be writing a request to the log when another sends a tick. */
export const IN_FLIGHT_MS = 200;

/** How far one partition of `geofence` has come. */
export interface PartitionProgress {
  tickMs: number;
  version: number;
}

/** The engine for `around` fences. It joins what the partitions of `geofence` tell it into one stream in time order. */
export class Comparer {
  readonly uptime = new Uptime();
  readonly buffer = new ReorderBuffer((position) => this.#take(position));
  /** Some fences take a jump at once and others wait, so each kind has its own idea of where the vehicles are. */
  readonly matchers: readonly Matcher[];
  readonly partitions: PartitionProgress[];
  /** The version of the catalogue that its fences are from. */
  version = -1;
  fences: readonly MovingFence[] = [];
  readonly #catalogue: Catalogue;
  #advancedToMs = 0;

  constructor(catalogue: Catalogue, alerts: Alerts, partitionCount: number) {
    this.#catalogue = catalogue;
    const judge = new PairJudge(alerts, this.uptime);
    this.matchers = [true, false].map((waits) => new Matcher(judge, this.buffer, waits));
    this.partitions = Array.from({ length: partitionCount }, () => ({ tickMs: 0, version: -1 }));
  }

  add(partition: number, version: number, positions: PositionBlock): void {
    // After a crash, `geofence` can send a record twice. One from before an edit would undo that edit.
    if (version < this.partitions[partition].version) return;
    this.buffer.add(positions, this.partitions[partition].version);
    this.buffer.makeRoom();
  }

  tick(partition: number, tick: Tick): void {
    const progress = this.partitions[partition];
    progress.tickMs = Math.max(progress.tickMs, tick.timeMs);
    // Every partition gets the same ticks.
    if (partition === 0) this.uptime.observe(tick);
  }

  /** An edit takes effect once every partition has reached it. */
  edit(partition: number, partitionVersion: number): void {
    this.partitions[partition].version = Math.max(this.partitions[partition].version, partitionVersion);
    const version = Math.min(...this.partitions.map((progress) => progress.version));
    if (version <= this.version) return;
    const fences = this.#fencesAt(version);
    const held = new Set(this.fences);
    if (fences.length !== held.size || !fences.every((fence) => held.has(fence))) {
      this.buffer.releaseJudgedBefore(version);
      this.setFences(fences);
    }
    this.version = version;
  }

  setFences(fences: readonly MovingFence[]): void {
    const keys = new Set(fences.map(keyOfFence));
    this.fences = fences;
    for (const matcher of this.matchers) {
      const own = fences.filter(({ waits }) => waits === matcher.waits);
      matcher.setFences(own, (fence) => !keys.has(keyOfFence(fence)));
    }
  }

  /** Compares the positions that every partition has passed, and fires the timers that are due. */
  advance(): void {
    const timeMs = Math.min(...this.partitions.map(({ tickMs }) => tickMs)) - IN_FLIGHT_MS;
    // With no fence there are no ticks to wait for.
    if (this.fences.length === 0) this.buffer.releaseJudgedBefore(this.version + 1);
    if (timeMs <= this.#advancedToMs) return;
    this.#advancedToMs = timeMs;
    this.buffer.releaseReceivedBy(timeMs, this.version);
    for (const matcher of this.matchers) matcher.tick(Math.min(timeMs, this.uptime.record.lastTickMs));
  }

  erase({ vehicleId, owner, keepsVehicle }: Erasure): void {
    const isErased = ({ profile }: Pick<PositionRow, 'profile'>): boolean =>
      !keepsVehicle || profile.owner === owner;
    this.buffer.remove((position) => position.vehicleId === vehicleId && isErased(position));
    for (const { book } of this.matchers) {
      const member = book.members.get(vehicleId);
      if (member && isErased(member)) book.remove(member);
    }
  }

  /** Retention. A vehicle in a pair stays, or the pair's next alert would be lost or doubled. */
  expire(beforeMs: number): void {
    for (const { book } of this.matchers) {
      for (const member of book.members.values()) {
        const isOld = member.timeMs < beforeMs && member.receivedAtMs < beforeMs;
        if (isOld && member.pairs.length + member.circles.size === 0) book.remove(member);
      }
    }
  }

  #take(position: PositionRow): void {
    for (const matcher of this.matchers) if (matcher.book.fences.length > 0) matcher.take(position);
  }

  #fencesAt(version: number): MovingFence[] {
    const held = new Map(this.fences.map((fence) => [fence.version, fence]));
    const fences = aroundFencesAt(this.#catalogue, version).map(
      (fence) => held.get(fence.version) ?? MovingFence.of(fence),
    );
    const keys = new Set(fences.map(keyOfFence));
    // After a restart, the catalogue may have only a later version of a fence. Ours serves until the log gets there.
    const awaitsEdit = (fence: MovingFence): boolean =>
      !keys.has(keyOfFence(fence)) && (this.#catalogue.fence(fence.owner, fence.id)?.version ?? -1) > version;
    return [...fences, ...this.fences.filter(awaitsEdit)];
  }
}
