import { ALERTS } from '../../../schemas/records/alert.ts';
import { POSITIONS, type PositionRow } from '../../../schemas/records/position.ts';
import { VISITS, visitRevision } from '../../../schemas/records/visit.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import type { OutgoingRecord } from '../../ports/log.ts';
import type { RowChange } from '../../ports/store.ts';
import { packBlocks, readRows } from '../../stream/blocks/column-writer.ts';
import type { PackedMessage } from '../../stream/messages.ts';
import { unpackLegs } from '../../trips/legs.ts';
import { Vehicle } from '../../vehicles/vehicle.ts';
import type { Geofencer } from '../geofencer.ts';
import { forget, setState } from '../rule-states.ts';
import { dwell } from '../rules/dwell.ts';
import { Stay } from '../stay.ts';
import { isWorthKeeping } from '../visit-steps.ts';
import {
  type Correction,
  correctionKey,
  RECEIPTS_TABLE,
  type Reading,
  type Receipts,
  type StayChange,
  TRACK_COLUMNS,
} from './correction.ts';
import { raiseLateMovement } from './late-movement.ts';

import { positionRowOf } from './stored-rows.ts';

/** The engine itself gives alerts and positions only lower ones. */
const FIRST_FREE_REVISION = 10;

/** A vehicle's row as it was when a reading began. */
type Mark = Pick<Vehicle, 'id' | 'timeMs' | 'receivedAtMs' | 'alertCount'>;

/**
 * The geofence worker's side of repair. It takes a correction only if nothing that it rests on has changed since its
 * reading began. It saves nothing of a reading, so after a restart it takes none, and repair reads again.
 */
export class Corrections {
  readonly #geofencer: Geofencer;
  readonly #partition: number;
  #marks: (Mark | undefined)[] = [];
  #blocks: PackedMessage[] = [];
  #receipts: Receipts = { token: '', done: [], waiting: [], presentsMs: [] };
  #hasNewReceipts = false;

  constructor(geofencer: Geofencer, partition: number) {
    this.#geofencer = geofencer;
    this.#partition = partition;
  }

  /** Give it every message but positions. All that the engine has raised must be among the outputs by then. */
  take(message: PackedMessage): OutgoingRecord[] {
    if (message.kind === 'correction') return this.#correct(message.content);
    if (message.kind === 'reading') this.#begin(message.content);
    else if (message.kind === 'alerts' || message.kind === 'rows') this.#blocks.push(message);
    else if (message.kind === 'erasure')
      this.#marks = this.#marks.map((mark) => (mark?.id === message.content.vehicleId ? undefined : mark));
    return [];
  }

  /** To be committed with the corrections. */
  takeReceipts(): RowChange[] | undefined {
    if (!this.#hasNewReceipts) return undefined;
    this.#hasNewReceipts = false;
    return [{ table: RECEIPTS_TABLE, key: String(this.#partition), value: JSON.stringify(this.#receipts) }];
  }

  #begin({ token, vehicleIds }: Reading): void {
    const waiting = vehicleIds.flatMap((id, number) => (this.#rowOf(id).notes?.jump ? number : []));
    const { trips } = this.#geofencer;
    trips.endReadings();
    const presentsMs = vehicleIds.map((id) => trips.beginReading(this.#rowOf(id)));
    this.#receipts = { token, done: [], waiting, presentsMs };
    this.#hasNewReceipts = true;
    this.#blocks = [];
    this.#marks = vehicleIds.map((id) => {
      const { timeMs, receivedAtMs, alertCount } = this.#rowOf(id);
      return { id, timeMs, receivedAtMs, alertCount };
    });
  }

  #correct(correction: Correction): OutgoingRecord[] {
    const { number, stays, lastTimeMs } = correction;
    const { view, vehicles } = this.#geofencer;
    const key = correctionKey(correction);
    const blocks = this.#blocks.filter((block) => block.key === key);
    this.#blocks = this.#blocks.filter((block) => block.key !== key);
    const mark = correction.token === this.#receipts.token ? this.#marks[number] : undefined;
    if (!mark) return [];
    this.#marks[number] = undefined;

    const vehicle = this.#rowOf(mark.id);
    if (correction.trips) {
      this.#correctTrips(vehicle, number, blocks, correction.trips);
      return [];
    }
    const fences = correction.fences.map(({ owner, id }) => view.fence(owner, id) as LiveFence);
    const wasEdited =
      view.registrationVersion(mark.id) !== correction.registrationVersion ||
      fences.some((fence, place) => fence?.version !== correction.fences[place].version);
    // The history may have shown repair a new position, and not yet the alert that it raised.
    const restsOnPresent = stays.length > 0 || lastTimeMs > mark.timeMs;
    if (wasEdited || (restsOnPresent && vehicle.alertCount !== mark.alertCount)) return [];

    // Positions that came meanwhile were judged by the old state. If that could matter, repair must look again.
    const hasMoved = vehicle.timeMs !== lastTimeMs && vehicle.receivedAtMs > mark.receivedAtMs;
    if (!hasMoved || stays.every(({ wasOpen, visit, pending }) => wasOpen === Boolean(visit) && !pending)) {
      this.#receipts.done.push(number);
      this.#hasNewReceipts = true;
    }
    const slot = vehicles.slotOf(mark.id);
    const stayAt = ({ fence }: StayChange): Stay | undefined =>
      vehicle.stays?.find((stay) => stay.fence === fences[fence]);
    // The row and the history can disagree where retention has taken one of them.
    if (stays.some((change) => slot === undefined || change.wasOpen !== Boolean(stayAt(change)?.isOpen)))
      return [];

    const added = stays.filter((change) => !stayAt(change)).map(({ fence }) => new Stay(fences[fence]));
    const held = [...(vehicle.stays ?? []), ...added.slice(1)];
    if (!added.every(({ fence }) => vehicles.budget.admits(vehicle, held, fence))) return [];

    for (const change of stays) {
      const stay = stayAt(change) ?? new Stay(fences[change.fence]);
      changeStay(stay, change, vehicle.timeMs === lastTimeMs);
      const others = vehicle.stays?.filter((other) => other !== stay) ?? [];
      if (isWorthKeeping(stay, vehicle)) others.push(stay);
      vehicle.stays = others.length > 0 ? others : undefined;
    }
    if (vehicle.timeMs === lastTimeMs) changeTrack(vehicle, correction);
    const outputs = this.#number(vehicle, blocks, correction.positions.map(positionRowOf));
    if (slot !== undefined) this.#geofencer.save(slot, vehicle);
    return outputs;
  }

  #correctTrips(
    vehicle: Vehicle,
    number: number,
    blocks: PackedMessage[],
    { motion, drives }: NonNullable<Correction['trips']>,
  ): void {
    this.#receipts.done.push(number);
    this.#hasNewReceipts = true;
    const slot = this.#geofencer.vehicles.slotOf(vehicle.id);
    if (slot === undefined) return;
    this.#geofencer.trips.correct(vehicle, unpackLegs(blocks.map(({ value }) => value)), motion);
    for (const drive of drives) raiseLateMovement(this.#geofencer, vehicle, drive);
    this.#geofencer.save(slot, vehicle);
  }

  /** Revisions come from the vehicle's count of alerts, so they outrank all that was stored and nothing that follows. */
  #number(vehicle: Vehicle, blocks: PackedMessage[], positions: PositionRow[]): OutgoingRecord[] {
    const valuesOf = (kind: string): Uint8Array[] =>
      blocks.flatMap((block) => (block.kind === kind ? [block.value] : []));
    const alerts = readRows(ALERTS, valuesOf('alerts'));
    const visits = readRows(VISITS, valuesOf('rows'));
    for (const alert of alerts) {
      alert.sequence = vehicle.alertCount++;
      alert.revision = alert.sequence + FIRST_FREE_REVISION;
    }
    for (const visit of visits) visit.revision = visitRevision(vehicle.alertCount++, true);
    const values = [...packBlocks(VISITS, visits), ...packBlocks(ALERTS, alerts)];
    for (const position of positions) position.revision = vehicle.alertCount++ + FIRST_FREE_REVISION;
    const partition = this.#partition;
    return [
      ...values.map((value) => ({ topic: 'events' as const, partition, value })),
      ...packBlocks(POSITIONS, positions).map((value) => ({ topic: 'tracks' as const, partition, value })),
    ];
  }

  #rowOf(vehicleId: string): Vehicle {
    const { vehicles, view } = this.#geofencer;
    const slot = vehicles.slotOf(vehicleId);
    const vehicle =
      slot === undefined ? Object.assign(new Vehicle(), { id: vehicleId }) : this.#geofencer.load(slot);
    vehicle.profile = view.profileOf(vehicleId);
    return vehicle;
  }
}

function changeTrack(vehicle: Vehicle, { track, endsOnTrack }: Correction): void {
  if (endsOnTrack) vehicle.setNote('jump', undefined);
  if (track) for (const [place, name] of TRACK_COLUMNS.entries()) vehicle[name] = track[place] ?? Number.NaN;
}

function changeStay(
  stay: Stay,
  { visit, gaps, pending, isWithheld }: StayChange,
  isAtLastRead: boolean,
): void {
  const switches = stay.isOpen !== Boolean(visit);
  if (switches) stay.pending = undefined;
  // JSON writes an unknown number as null.
  if (pending && isAtLastRead)
    stay.pending = {
      ...pending,
      speedKmh: pending.speedKmh ?? Number.NaN,
      accuracyMeters: pending.accuracyMeters ?? Number.NaN,
    };
  stay.isOpen = Boolean(visit);
  stay.gaps = gaps.length > 0 ? gaps : undefined;
  if (!visit || isWithheld !== undefined) stay.withheld = visit && isWithheld ? [] : undefined;
  if (!visit) {
    forget(stay, 'visit-end');
    return;
  }
  const { timeMs: startMs, latitude, longitude, initial, cause } = visit;
  Object.assign(stay, { startMs, latitude, longitude, initial, cause });
  setState(stay, dwell, visit.hasDwelt ? { hasDwelt: true } : undefined);
}
