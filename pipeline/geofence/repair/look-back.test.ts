import { expect, test } from 'vitest';
import { circle } from '../../../test/scenario.ts';
import { startScene } from '../../../test/visit-scene.ts';

const AWAY = 9000;
const DAY = [
  [0, AWAY],
  [10, 0],
  [40, AWAY],
  [200, 0],
  [260, AWAY],
  [400, 0],
  [500, 0],
];

test('a look-back finds the visits, tells no one, and changes nothing the second time', async () => {
  const scene = await startScene();
  await scene.send(...DAY);
  await scene.advance();
  const drawnAt = new Date().toISOString();
  await scene.put('/v1/fences/f', circle({ notify: scene.notify }));
  await scene.advance(60);
  await scene.put('/v1/fences/f', circle({ notify: scene.notify, name: 'Depot' }));
  const stream = await scene.stream('/v1/alerts/stream');
  const range = `from=${scene.timeAt(0)}`;
  expect(await scene.report(range)).toMatchObject({ since: drawnAt, items: [{ visits: 1 }] });

  const lookBack = async (minute) => {
    expect(
      (await scene.request('POST', '/v1/fences/f/look-back', { from: scene.timeAt(minute) })).status,
    ).toBe(202);
    await scene.settle();
  };
  await lookBack(100);
  expect(await scene.visits()).toEqual(['200-260', '400-']);
  expect((await scene.report(range)).since).toBe(scene.timeAt(100));
  await lookBack(0);
  expect(await scene.visits()).toEqual(['10-40', '200-260', '400-']);
  expect(await scene.report(range)).not.toHaveProperty('since');
  const alerts = await scene.all('/v1/alerts?superseded=true');
  await scene.advance(60);
  await lookBack(0);
  expect(await scene.all('/v1/alerts?superseded=true')).toEqual(alerts);
  expect([await scene.sent(), stream.events]).toEqual([[], []]);

  await scene.send([721, AWAY]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(['10-40', '200-260', '400-721']);
  stream.close();
});

test("an owner's look-back reads only what was recorded for them", async () => {
  const scene = await startScene();
  const [acme, rival] = await Promise.all(
    ['acme', 'rival'].map((owner) => scene.withKey({ role: 'owner', owner })),
  );
  await scene.put('/v1/vehicles/van', { owner: 'acme' });
  await scene.send(...DAY.slice(0, 4), [220, 0]);
  await scene.put('/v1/vehicles/van', { owner: 'rival' });
  await scene.send(...DAY.slice(4));
  for (const client of [acme, rival]) {
    await client.put('/v1/fences/f', circle());
    await client.post('/v1/fences/f/look-back', { from: scene.timeAt(0) });
  }
  await scene.settle();
  expect(await scene.visits('owner=acme')).toEqual(['10-40', '200-220']);
  expect(await scene.visits('owner=rival')).toEqual(['400-']);
});

test.each([
  [{}, 'from is missing'],
  [{ from: 'soon' }, 'from'],
  [{ from: '2020-01-02', to: '2020-01-01' }, 'swap them'],
])('a look-back of %j is refused', async (body, cause) => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle());
  const answer = await scene.request('POST', '/v1/fences/f/look-back', body);
  expect([answer.status, JSON.stringify(answer.body)]).toEqual([400, expect.stringContaining(cause)]);
});
