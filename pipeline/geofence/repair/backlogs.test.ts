import { expect, test, vi } from 'vitest';
import { KEY_SEPARATOR } from '../../../schemas/keys.ts';
import { CENTER, circle, place } from '../../../test/scenario.ts';
import { startScene } from '../../../test/visit-scene.ts';
import { geofence } from '../../../topologies/geofence.ts';

const AWAY = 9000;

test('a backlog splits the open visit, and the next exit closes the right part', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle());
  await scene.send([0, 0], [480, 0]);
  await scene.send([60, AWAY], [240, AWAY], [420, 0]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(['0-60', '420-']);
  expect((await scene.report(`to=${scene.timeAt(480)}`)).items).toMatchObject([{ durationSeconds: 7200 }]);
  await scene.restart(geofence);
  await scene.send([500, AWAY]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(['0-60', '420-500']);
  expect(await scene.alerts()).toEqual(['enter@0', 'exit@60 late', 'enter@420 late', 'exit@500']);
});

test('a superseding alert goes to webhooks and the stream, and is not texted again', async () => {
  const scene = await startScene();
  const stream = await scene.stream('/v1/alerts/stream');
  await scene.put(
    '/v1/fences/f',
    circle({ rule: 'keep-in', notify: [...scene.notify, { sms: '+15125550100' }] }),
  );
  await scene.advance(3600);
  await scene.send([730, 0], [770, AWAY]);
  await scene.quiet();
  await scene.send([750, AWAY]);
  await scene.quiet();
  expect(await scene.alerts()).toEqual(['breach@750 late supersedes']);
  expect(await scene.sent()).toEqual(['breach@750 late supersedes', 'breach@770 superseded']);
  expect(await scene.sent('sms')).toEqual(['breach@770 superseded']);
  await vi.waitFor(() => expect(stream.events).toHaveLength(2));
  expect(stream.events[1].data.supersedes).toBe(stream.events[0].data.id);
  stream.close();
});

test('a backlog removes a visit that was never confirmed', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle({ confirmSeconds: 600 }));
  await scene.send([0, AWAY], [10, 0], [20, 0], [25, AWAY], [40, AWAY]);
  await scene.send([15, AWAY]);
  await scene.quiet();
  expect([await scene.visits(), await scene.alerts()]).toEqual([[], []]);
  expect(await scene.alerts('superseded=true')).toEqual(['enter@10 superseded', 'exit@25 superseded']);
});

test.each([
  ['after its newest position', [[719, 0]], []],
  ['in order, a position at a time', [], [[719, 0]]],
])('the drive to where a car was tethered is stored and not sent, %s', async (_name, before, after) => {
  const scene = await startScene();
  if (before.length > 0) await scene.send(...before);
  await scene.post('/v1/fences', { vehicleId: 'van', ...CENTER, distance: 100, notify: scene.notify });
  for (const fix of [[663, AWAY], [690, 4000], [710, 0], ...after]) {
    await scene.send(fix);
    await scene.advance(1);
  }
  await scene.quiet();
  expect([await scene.visits(), await scene.sent()]).toEqual([['663-710'], []]);
});

test('a breach from before its fence is sent once the upload ends with it still open', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle({ rule: 'keep-in', notify: scene.notify }));
  await scene.send([700, AWAY]);
  await scene.advance();
  await scene.restart(geofence);
  await scene.quiet();
  expect(await scene.sent()).toEqual(['breach@700']);
  await scene.send([710, 0]);
  await scene.quiet();
  expect(await scene.sent()).toEqual(['breach@700', 'clear@710']);
});

test('a tracker whose clock is an hour slow is heard, though it never pauses', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle({ rule: 'keep-in', notify: scene.notify }));
  for (let second = 0; second < 5; second++) {
    await scene.send([660 + second / 60, AWAY]);
    await scene.advance(1);
  }
  expect(await scene.sent()).toEqual(['breach@660']);
});

test('no clear is sent for a breach that was too old to send', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle({ rule: 'keep-in', notify: scene.notify }));
  await scene.send([-3000, AWAY]);
  await scene.advance(120);
  await scene.send([721, 0]);
  await scene.quiet();
  expect([await scene.visits(), await scene.sent()]).toEqual([['-3000-721'], []]);
});

test('a backlog does not move the start of a visit that a new fence began', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/shrunk', circle({ id: undefined }));
  await scene.send([0, AWAY], [10, 800], [30, AWAY], [100, 0]);
  await scene.advance(1);
  await scene.put('/v1/fences/shrunk', circle({ id: undefined, radiusMeters: 300 }));
  await scene.put('/v1/fences/drawn', circle({ id: undefined, radiusMeters: 200 }));
  await scene.send([200, 0]);
  await scene.send([20, 700], [90, 0], [150, AWAY]);
  await scene.quiet();
  expect(await scene.visits('fenceId=shrunk')).toEqual(['10-30', '90-150', '200-']);
  expect(await scene.visits('fenceId=drawn')).toEqual(['100-150', '200-']);
});

test("late positions do not change a former owner's visits", async () => {
  const scene = await startScene();
  await scene.put('/v1/vehicles/van', { owner: 'acme' });
  await scene.put('/v1/fences/f', circle());
  await scene.send([0, 0], [100, 0]);
  await scene.put('/v1/vehicles/van', { owner: 'rival' });
  await scene.send([200, 0]);
  await scene.send([50, AWAY], [150, AWAY]);
  await scene.quiet();
  expect(await scene.visits('owner=acme')).toEqual(['0-100']);
  expect(await scene.visits('owner=rival')).toEqual(['100-150', '200-']);
});

test('an erasure that overtakes a correction leaves nothing', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle());
  await scene.send([0, AWAY], [100, AWAY]);
  await scene.send([50, 0]);
  const { history } = scene.context.runtime;
  const { search } = history;
  let erased;
  vi.spyOn(history, 'search').mockImplementation(async (record, query) => {
    const found = await search(record, query);
    if (record.name === 'visits' && !query.descending) erased ??= scene.delete('/v1/vehicles/van');
    await erased;
    return found;
  });
  await scene.quiet();
  expect(erased).toBeDefined();
  expect([await scene.visits(), await scene.alerts('superseded=true')]).toEqual([[], []]);
});

test('a stray in a backlog is marked, and raises nothing', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle({ rule: 'keep-in' }));
  await scene.send([0, 0], [60, 0]);
  await scene.send(...[0, 0, 0, 0, 1900, 0, 0].map((meters, step) => [10 + step / 2, meters]));
  await scene.quiet();
  expect(await scene.alerts()).toEqual([]);
  expect((await scene.all('/v1/positions')).filter(({ stray }) => stray)).toMatchObject([
    { ...place(1900), late: true },
  ]);
});

test('two late positions that lie far apart cost no more than their surroundings', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle());
  await scene.send(...Array.from({ length: 9000 }, (_, step) => [step / 20, 0]));
  await scene.advance();
  const search = vi.spyOn(scene.context.runtime.history, 'search');
  await scene.send([-1024 * 7 * 1440, AWAY], [400.01, 10]);
  await scene.quiet();
  const read = search.mock.settledResults.reduce((sum, { value }) => sum + value.matches.length, 0);
  expect(read).toBeLessThan(400);
  expect(await scene.visits()).toEqual(['0-']);
});

test('a visit that is longer than one step is found whole', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle({ dwellSeconds: 24_000 }));
  await scene.send([0, AWAY], [600, AWAY]);
  await scene.send(...Array.from({ length: 9900 }, (_, step) => [10 + step / 20, 0]));
  await scene.quiet();
  expect(await scene.visits()).toEqual(['10-600']);
  expect(await scene.alerts('superseded=true')).toEqual(['enter@10 late', 'dwell@410 late', 'exit@600 late']);
});

test.each(['held-backlogs', 'undecided-backlogs'])(
  "format 1's %s are repaired, behind 10,000 others",
  async (table) => {
    const scene = await startScene();
    const { store } = scene.context.runtime;
    await scene.put('/v1/fences/f', circle());
    await scene.send([0, AWAY], [100, AWAY]);
    await scene.send([50, 0]);
    await scene.advance();
    const keyOf = (vehicleId) => `0${KEY_SEPARATOR}${vehicleId}`;
    const waiting = JSON.stringify({ ranges: [], dueAtMs: Date.now() + 3_600_000 });
    const timeMs = Date.parse(scene.timeAt(50));
    await store.write([
      ...Array.from({ length: 10_001 }, (_, number) => ({
        table: 'held-backlogs',
        key: keyOf(number),
        value: waiting,
      })),
      { table: 'held-backlogs', key: keyOf('van'), value: null },
      {
        table,
        key: keyOf('van'),
        value: JSON.stringify({ fromMs: timeMs, toMs: timeMs, receivedAtMs: 0, againAtMs: 1 }),
      },
    ]);
    await expect.poll(() => scene.visits(), { timeout: 30_000 }).toEqual(['50-100']);
  },
);
