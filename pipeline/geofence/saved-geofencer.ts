import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { StopRule } from '../../schemas/trip.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { type Entries, EntriesReader, EntriesWriter, startAt, valueAt } from '../stream/entries.ts';
import { Vehicle } from '../vehicles/vehicle.ts';
import { isVehicleKey, readVehicle, writeVehicle } from '../vehicles/vehicle-row.ts';
import { Geofencer } from './geofencer.ts';
import { PartlyJudged, type PartlyJudgedRecord } from './partly-judged.ts';
import { currentVersionOf } from './recheck.ts';
import { readStays, writeStays } from './saved-stays.ts';
import type { FenceMark, Stay } from './stay.ts';
import { Sweep, type SweepRecord } from './sweep.ts';
import type { UptimeRecord } from './uptime.ts';

export const PROGRESS_KEY = `${KEY_SEPARATOR}progress`;
export const MARK_PREFIX = `${KEY_SEPARATOR}fence:`;
const FIRST_VEHICLE_BYTES = 200;
const LEAST_SAMPLE = 1000;

export interface Progress {
  catalogueVersion: number;
  uptime: UptimeRecord;
  /** Set where the log does not say when the later edits were made. They are then all applied at once. */
  appliesAllEdits?: boolean;
  sweep?: SweepRecord;
  partlyJudged?: PartlyJudgedRecord;
}

/** A geofencer, and the entries that bring it back after a restart: a row for each vehicle, and a few more. */
export class SavedGeofencer {
  readonly geofencer: Geofencer;
  readonly partlyJudged = new PartlyJudged();
  readonly #catalogue: Catalogue;
  /** The fence versions that saved stays name. They let a visit close though its fence went while we were down. */
  readonly #marks = new Map<number, FenceMark>();
  #restored: Progress | undefined;
  #usualVehicleBytes = FIRST_VEHICLE_BYTES;
  #savedProgress = '';
  #deletedKeys: string[] = [];
  /** Marks that edits may have outdated. Rows can name them until a sweep has ended. */
  #doubtedMarks: number[][] = [];
  #isResumed = false;

  constructor(catalogue: Catalogue, stopRule?: StopRule) {
    this.#catalogue = catalogue;
    this.geofencer = new Geofencer(catalogue, stopRule);
  }

  restore(entries: Entries): void {
    const { vehicles } = this.geofencer;
    const { keys, ends } = entries;
    const input = new EntriesReader(entries.bytes);
    const vehicle = new Vehicle<FenceMark>();
    const markOf = (version: number): FenceMark => this.#markOf(version);
    for (let index = 0; index < keys.length; index++) {
      input.at = startAt(ends, index);
      if (!isVehicleKey(keys[index])) this.#restoreOther(keys[index], valueAt(entries, index).toString());
      else if (input.at === ends[index]) vehicles.remove(keys[index]);
      else {
        readVehicle(input, vehicle);
        readStays(input, vehicle, markOf);
        const slot = vehicles.slotFor(keys[index]);
        vehicles.restore(slot, vehicle);
        this.geofencer.noticeWait(slot, vehicle);
        this.geofencer.trips.notice(vehicle);
        if (vehicle.stays?.some((stay) => stay.withheld?.length))
          this.geofencer.alerts.withholdingFor.add(keys[index]);
      }
    }
  }

  /** Readies the geofencer for a batch. The catalogue must not change until the batch is done. */
  begin(nowMs: number): void {
    const { geofencer } = this;
    geofencer.alerts.nowMs = nowMs;
    geofencer.alerts.editedAtMs = nowMs;
    if (!(this.#isResumed ? geofencer.holdView() : this.#resume())) {
      geofencer.applyAllEdits();
      this.#doubtedMarks.push([...this.#marks.keys()]);
    }
    this.#isResumed = true;
  }

  /** The log has reached the place of the edits up to this version. */
  applyEdits(version: number): void {
    const { geofencer } = this;
    const versionBefore = geofencer.version;
    if (Math.min(version, this.#catalogue.version) <= versionBefore) return;
    geofencer.applyEdits(version);
    const edits = this.#catalogue.editsBetween(versionBefore, geofencer.version);
    this.#doubtedMarks.push(edits?.flatMap((edit) => edit.before?.version ?? []) ?? [...this.#marks.keys()]);
  }

  expire(beforeMs: number): void {
    for (const vehicleId of this.geofencer.expire(beforeMs)) this.remove(vehicleId);
  }

  remove(vehicleId: string): void {
    this.geofencer.vehicles.remove(vehicleId);
    this.#deletedKeys.push(vehicleId);
  }

  /** All that has changed since the last call. */
  takeEntries(): Entries {
    const { vehicles, version, uptime, rechecker } = this.geofencer;
    if (!rechecker.sweep) this.#dropOldMarks();
    const slots = vehicles.takeUnsavedSlots();
    const out = new EntriesWriter(Math.ceil((1.1 * slots.length + 8) * this.#usualVehicleBytes));
    for (const key of this.#deletedKeys) out.end(key);
    this.#deletedKeys = [];
    for (const slot of slots) {
      const vehicle = vehicles.load(slot);
      if (vehicle.stays)
        for (const stay of vehicle.stays) if (stay.savedWith !== stay.fence) this.#saveMark(out, stay);
      writeVehicle(out, vehicle);
      writeStays(out, vehicle);
      out.end(vehicle.id);
    }
    const progress = JSON.stringify({
      catalogueVersion: version,
      uptime: uptime.record,
      sweep: rechecker.sweep?.record,
      partlyJudged: this.partlyJudged.record,
    } satisfies Progress);
    if (progress !== this.#savedProgress) {
      this.#savedProgress = progress;
      out.text(progress);
      out.end(PROGRESS_KEY);
    }
    const entries = out.finish();
    // A close guess matters, because the writer's spare room is copied to the storage thread too.
    if (slots.length >= LEAST_SAMPLE) this.#usualVehicleBytes = entries.bytes.length / slots.length;
    return entries;
  }

  #restoreOther(key: string, text: string): void {
    if (key === PROGRESS_KEY) {
      this.#restored = JSON.parse(text);
      return;
    }
    const version = Number(key.slice(MARK_PREFIX.length));
    if (text === '') return void this.#marks.delete(version);
    const space = text.indexOf(' ');
    const [rule, kind = 'drawn'] = text.slice(0, space).split(',');
    Object.assign(this.#markOf(version), { rule, kind, label: text.slice(space + 1) });
  }

  /** Entries come in any order, so a mark may be named before it is filled in. */
  #markOf(version: number): FenceMark {
    const mark = this.#marks.get(version) ?? { version, rule: 'watch', label: '', kind: 'drawn' };
    this.#marks.set(version, mark);
    return mark;
  }

  /** Gives restored stays their fences back. False if the catalogue no longer has those as they were. */
  #resume(): boolean {
    const { geofencer } = this;
    // Only entries that later ones replaced can have named these.
    for (const [version, mark] of this.#marks) if (mark.label === '') this.#marks.delete(version);
    // A partition with nothing saved starts at the present.
    if (!this.#restored) return false;
    geofencer.version = this.#restored.catalogueVersion;
    Object.assign(geofencer.uptime.record, this.#restored.uptime);
    const { sweep, appliesAllEdits, partlyJudged } = this.#restored;
    this.partlyJudged.restore(partlyJudged);
    if (sweep) {
      geofencer.rechecker.sweep = new Sweep(geofencer.vehicles, sweep);
      this.#doubtedMarks.push([...this.#marks.keys()]);
    }
    const hasView = !appliesAllEdits && geofencer.holdView();
    const isWhole = this.#restoreFences() && hasView;
    geofencer.resumeTimers();
    return isWhole;
  }

  /** False if a stay's fence has been edited, and its vehicle is not waiting to be checked against that. */
  #restoreFences(): boolean {
    const { vehicles, view, rechecker } = this.geofencer;
    const sinceVersions = rechecker.sweep?.record.sinceVersions ?? [];
    const earliest = Math.min(...sinceVersions.map((version) => version ?? Infinity));
    const replacements = this.#catalogue.replacementsSince(earliest) ?? [];
    const replaced = new Map(replacements.map(({ fence }) => [fence?.version, fence]));
    let isWhole = true;
    for (let slot = 0; slot < vehicles.ids.length; slot++) {
      for (const stay of vehicles.staysAt(slot) ?? []) {
        const fence = currentVersionOf(stay.fence, view);
        if (fence?.version === stay.fence.version) stay.fence = fence;
        else {
          stay.fence = replaced.get(stay.fence.version) ?? stay.fence;
          isWhole &&= rechecker.sweep?.sinceVersionOf(vehicles.ids[slot]) !== undefined;
        }
      }
    }
    return isWhole;
  }

  #saveMark(out: EntriesWriter, stay: Stay): void {
    const { fence } = stay;
    stay.savedWith = fence;
    if (this.#marks.has(fence.version)) return;
    this.#marks.set(fence.version, fence);
    out.text(`${fence.rule},${fence.kind} ${fence.label}`);
    out.end(MARK_PREFIX + fence.version);
  }

  #dropOldMarks(): void {
    for (const version of this.#doubtedMarks.splice(0).flat()) {
      const mark = this.#marks.get(version);
      if (!mark || currentVersionOf(mark, this.geofencer.view)?.version === version) continue;
      this.#marks.delete(version);
      this.#deletedKeys.push(MARK_PREFIX + version);
    }
  }
}
