import geodesic from 'geographiclib-geodesic';
import { expect, test } from 'vitest';
import { Catalogue } from '../pipeline/fences/catalogue.ts';
import { fenceEntry } from '../pipeline/fences/catalogue-records.ts';
import { readFence } from '../pipeline/fences/read-fence.ts';
import { SavedGeofencer } from '../pipeline/geofence/saved-geofencer.ts';
import { AlertRow } from '../pipeline/stream/blocks/alert-block.ts';
import { showAlert } from '../pipeline/stream/blocks/alert-view.ts';
import { PositionRow } from '../pipeline/stream/blocks/position-block.ts';

/** A Monday. Scenarios count seconds from here. */
export const START_MS = Date.parse('2026-06-01T00:00:00Z');
export const CENTER = { latitude: 30.27, longitude: -97.74 };

export const iso = (seconds: number) => new Date(START_MS + seconds * 1000).toISOString();

/** The point this many metres from the centre; east unless a bearing is given. */
export function place(meters: number, bearing = 90) {
  const { lat2, lon2 } = geodesic.Geodesic.WGS84.Direct(CENTER.latitude, CENTER.longitude, bearing, meters);
  return { latitude: lat2, longitude: lon2 };
}

/** A circle of 1,000 m around the centre. */
export function circle(fields = {}) {
  const geometry = { type: 'Point', coordinates: [CENTER.longitude, CENTER.latitude] };
  return { id: 'f', geometry, radiusMeters: 1000, ...fields };
}

/** The engine for one vehicle, on a clock that the steps move. */
class Run {
  readonly alerts = [];
  readonly arrivals = [];
  /** What was passed on to the history. */
  readonly kept = [];
  readonly #catalogue = new Catalogue();
  readonly #saved = [];
  readonly #restartsAlways;
  #engine = new SavedGeofencer(this.#catalogue);
  #version = 0;
  #unmarked;
  #nowMs = START_MS;
  #upSinceMs = START_MS;

  constructor(restartsAlways = false) {
    this.#restartsAlways = restartsAlways;
  }

  edit(entry) {
    this.#catalogue.apply(entry, this.#version++);
    if (!this.#unmarked) this.#step(() => this.#engine.applyEdits(this.#catalogue.version));
    else this.#unmarked.push(this.#catalogue.version);
  }

  /** Makes all the edits of these steps at once, as if the worker were behind. Each then takes effect at its place in the log. */
  playBehind(steps) {
    const versions = [];
    this.#step(() => {});
    this.#unmarked = versions;
    for (const step of steps) if (step.isEdit) step(this);
    this.#unmarked = undefined;
    for (const step of steps) {
      if (step.isEdit) this.#step(() => this.#engine.applyEdits(versions.shift()));
      else step(this);
    }
    return this;
  }

  /** The vehicle's row. */
  get vehicle() {
    const { vehicles } = this.#engine.geofencer;
    const slot = vehicles.slotOf('v');
    return slot === undefined ? undefined : vehicles.load(slot);
  }

  expire(seconds) {
    this.#step(() => this.#engine.expire(START_MS + seconds * 1000));
  }

  position(
    seconds,
    meters,
    {
      received = seconds,
      speed = Number.NaN,
      accuracy = Number.NaN,
      heading = Number.NaN,
      bearing = 90,
      attributes,
      signOfLife,
    } = {},
  ) {
    const row = Object.assign(new PositionRow(), place(meters, bearing), {
      vehicleId: 'v',
      timeMs: START_MS + seconds * 1000,
      receivedAtMs: START_MS + received * 1000,
      speedKmh: speed,
      heading,
      accuracyMeters: accuracy,
      attributes: attributes ? JSON.stringify(attributes) : '',
      ...(signOfLife && { signOfLife, latitude: Number.NaN, longitude: Number.NaN }),
    });
    this.#nowMs = Math.max(this.#nowMs, row.receivedAtMs);
    // As on a server, ticks have been coming all along. This one only says so, and fires nothing.
    this.#step((geofencer) => {
      geofencer.uptime.observe({ timeMs: this.#nowMs, upSinceMs: this.#upSinceMs });
      this.arrivals.push(geofencer.take(row));
    });
  }

  tick(seconds, { afterOutage = false } = {}) {
    this.#nowMs = START_MS + seconds * 1000;
    if (afterOutage) this.#upSinceMs = this.#nowMs;
    this.#step((geofencer) => geofencer.tick({ timeMs: this.#nowMs, upSinceMs: this.#upSinceMs }));
  }

  #step(act) {
    if (this.#restartsAlways) {
      this.#engine = new SavedGeofencer(this.#catalogue);
      for (const entries of this.#saved) this.#engine.restore(entries);
    }
    this.#engine.geofencer.keep = (position) => this.kept.push({ ...position });
    this.#engine.begin(this.#nowMs);
    act(this.#engine.geofencer);
    this.#saved.push(this.#engine.takeEntries());
    for (const block of this.#engine.geofencer.alerts.take()) {
      for (let row = 0; row < block.rowCount; row++)
        this.alerts.push(showAlert(new AlertRow().read(block, row)));
    }
  }
}

const edit = (entry) => Object.assign((run) => run.edit(entry), { isEdit: true });

export const fence = (fields) => edit(fenceEntry(readFence(circle(fields), { timeZone: 'UTC' })));
export const everywhere = (fields) =>
  fence({ geometry: undefined, radiusMeters: undefined, everywhere: true, ...fields });
export const remove = (id = 'f') => edit({ kind: 'fence', owner: '', id });
export const register = (fields) =>
  edit({ kind: 'vehicle', id: 'v', value: { vehicleId: 'v', tags: [], ...fields } });
export const heartbeat = (seconds, extras?) => at(seconds, 0, { signOfLife: 'heartbeat', ...extras });
export const fault = (seconds, extras?) => at(seconds, 0, { signOfLife: 'fault', ...extras });
export const expire = (seconds) => (run) => run.expire(seconds);
export const at = (seconds, meters, extras?) => (run) => run.position(seconds, meters, extras);
export const tick = (seconds) => (run) => run.tick(seconds);
/** We were down from the step before until this time. */
export const backUpAt = (seconds) => (run) => run.tick(seconds, { afterOutage: true });

export function play(steps, restartsAlways = false) {
  const run = new Run(restartsAlways);
  for (const step of steps) step(run);
  return run;
}

export function playBehind(steps, restartsAlways = false) {
  return new Run(restartsAlways).playBehind(steps);
}

/** Such as "exit@30 deleted": the type, the second, and what else is worth telling. */
export function brief({ type, timestamp, fenceId, initial, reason }) {
  const notes = [fenceId !== 'f' && fenceId, initial && 'initial', reason].filter(Boolean);
  return [`${type}@${(Date.parse(timestamp) - START_MS) / 1000}`, ...notes].join(' ');
}

/** Each row is a name, the steps and the alerts. It is played straight, with a restart before every step, and behind its edits. */
export function scenarios(table) {
  test.each(table)('%s', (_name, steps, expected) => {
    const { alerts } = play(steps);
    expect(alerts.map(brief)).toEqual(expected);
    expect(new Set(alerts.map(({ id }) => id)).size).toBe(alerts.length);
    for (const other of [play(steps, true), playBehind(steps), playBehind(steps, true)])
      expect(other.alerts.map(({ id }) => id)).toEqual(alerts.map(({ id }) => id));
  });
}
