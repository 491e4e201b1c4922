import { expect, test } from 'vitest';
import { circle, place, START_MS } from '../../test/scenario.ts';
import { Catalogue } from '../fences/catalogue.ts';
import { fenceEntry } from '../fences/catalogue-records.ts';
import { readFence } from '../fences/read-fence.ts';
import { AlertRow } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { SavedGeofencer } from './saved-geofencer.ts';
import { WORK_PER_STEP } from './sweep.ts';

const [VEHICLES, FENCES] = [300, 100];
const PAIRS = VEHICLES * FENCES;
const fenceIds = Array.from({ length: FENCES }, (_, number) => `f${number}`);

/** A fleet that stands 5 km from the centre. Each call is one batch, and gives its alerts. */
function fleet(restarts = false) {
  const catalogue = new Catalogue();
  const saved = new Map();
  let engine = new SavedGeofencer(catalogue);
  let version = 0;
  function batch(act) {
    if (restarts) {
      engine = new SavedGeofencer(catalogue);
      for (const entries of saved.values()) engine.restore(entries);
    }
    engine.begin(START_MS + 1000 * saved.size);
    act(engine.geofencer);
    saved.set(saved.size, engine.takeEntries());
    return engine.geofencer.alerts
      .take()
      .flatMap((block) => block.vehicleIds.map((_, row) => showAlert(new AlertRow().read(block, row))));
  }
  function edit(entries) {
    for (const entry of entries) catalogue.apply(entry, version++);
    return batch(() => engine.applyEdits(catalogue.version));
  }
  const report = (vehicleIds, meters, timeMs) =>
    batch((geofencer) => {
      for (const vehicleId of vehicleIds)
        geofencer.take(
          Object.assign(new PositionRow(), place(meters), { vehicleId, timeMs, receivedAtMs: timeMs }),
        );
    });
  const step = () => batch(({ rechecker }) => rechecker.step());
  function finish() {
    const steps = [];
    while (engine.geofencer.rechecker.sweep) steps.push(step());
    return steps;
  }
  report(
    Array.from({ length: VEHICLES }, (_, number) => `v${number}`),
    5000,
    START_MS,
  );
  return { edit, report, step, finish };
}

const draw = (id, fields = {}) =>
  fenceEntry(readFence(circle({ id, rule: 'keep-in', properties: { id }, ...fields }), { timeZone: 'UTC' }));
const erase = (id) => ({ kind: 'fence', owner: '', id });

test('a large edit is checked in steps of a bounded size, each pair once', () => {
  const { edit, finish } = fleet();
  for (const entries of [fenceIds.map((id) => draw(id)), fenceIds.map(erase)]) {
    const steps = [edit(entries), ...finish()];
    // A step finishes the group of vehicles that it has begun.
    expect(Math.max(...steps.map((alerts) => alerts.length))).toBeLessThan(WORK_PER_STEP + 400);
    expect(steps.flat()).toHaveLength(PAIRS);
    expect(new Set(steps.flat().map(({ vehicleId, fenceId }) => `${vehicleId} ${fenceId}`)).size).toBe(PAIRS);
  }
});

test('a vehicle that reports or is edited meanwhile does not wait for its turn', () => {
  const { edit, report, finish } = fleet();
  const done = new Set(edit(fenceIds.map((id) => draw(id))).map(({ vehicleId }) => vehicleId));
  const [home, tethered] = Array.from({ length: VEHICLES }, (_, number) => `v${number}`).filter(
    (id) => !done.has(id),
  );
  const types = report([home], 0, START_MS + 600_000).map(({ type }) => type);
  expect(types).toEqual([...Array(FENCES).fill('breach'), ...Array(FENCES).fill('clear')]);
  expect(edit([draw('tether', { vehicles: [tethered] })])).toHaveLength(FENCES + 1);
  expect(finish().flat()).toHaveLength(PAIRS - FENCES * (done.size + 2));
});

test('restarts change nothing, even where edits overlap', () => {
  const [straight, restarted] = [false, true].map((restarts) => {
    const { edit, report, step, finish } = fleet(restarts);
    return [
      edit(fenceIds.map((id) => draw(id))),
      report(['v1', 'v2', 'v3', 'new'], 6000, START_MS + 600_000),
      step(),
      edit(fenceIds.slice(20).map(erase)),
      report(['v3', 'v4', 'newer'], 0, START_MS + 1_200_000),
      ...finish(),
    ].flat();
  });
  expect(JSON.stringify(restarted) === JSON.stringify(straight)).toBe(true);
  const open = new Set();
  for (const { type, visitId } of straight) type === 'breach' ? open.add(visitId) : open.delete(visitId);
  expect(open.size).toBe(20 * (VEHICLES + 1 - 2));
});
