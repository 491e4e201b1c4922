import { expect, test, vi } from 'vitest';
import { circle } from '../../../test/scenario.ts';
import { startScene } from '../../../test/visit-scene.ts';

const AWAY = 9000;

async function withUnconfirmedBreach(fields) {
  const scene = await startScene();
  const notify = [{ ...scene.notify[0], ...fields }, { sms: '+15125550100' }];
  await scene.put('/v1/fences/f', circle({ rule: 'keep-out', confirmSeconds: 600, notify }));
  await scene.advance(3600);
  const sent = async (channel) =>
    (await scene.all('/v1/deliveries'))
      .filter((each) => each.channel === channel)
      .map(({ status }) => status);
  return { scene, sent };
}

test('an alert with nothing in its place is withdrawn on the stream and to webhooks, and not by text', async () => {
  const { scene, sent } = await withUnconfirmedBreach({ cooldownSeconds: 3600 });
  const stream = await scene.stream('/v1/alerts/stream');
  await scene.send([730, AWAY], [740, 0], [750, 0]);
  await scene.send([745, AWAY]);
  await scene.quiet();
  expect(await scene.alerts()).toEqual([]);
  await vi.waitFor(() => expect(stream.events).toHaveLength(2));
  stream.close();
  const [raised, withdrawn] = stream.events.map(({ data }) => data);
  expect(withdrawn).toEqual({ ...raised, superseded: true });
  expect([await sent('webhook'), (await sent('sms')).length]).toEqual([['delivered', 'delivered'], 1]);
});

test('a webhook hears of a withdrawn alert that turns out right after all', async () => {
  const { scene, sent } = await withUnconfirmedBreach({ types: ['breach'] });
  await scene.send([730, AWAY], [740, 0], [770, 0]);
  await scene.send([755, AWAY], [765, AWAY]);
  await scene.quiet();
  expect(await scene.alerts()).toEqual([]);
  await scene.send([752, 0]);
  await scene.quiet();
  expect(await scene.alerts('type=breach')).toEqual(['breach@740 late']);
  expect(await sent('webhook')).toEqual(['delivered', 'delivered', 'delivered']);
});

test('a breach that was held back is followed by no clear', async () => {
  const scene = await startScene();
  const notify = [{ ...scene.notify[0], cooldownSeconds: 600 }];
  await scene.put('/v1/fences/f', circle({ rule: 'keep-out', notify }));
  await scene.advance(3600);
  await scene.send([730, 0], [732, AWAY], [735, 0], [750, AWAY], [760, 0], [770, AWAY]);
  await scene.quiet();
  const statuses = (await scene.all('/v1/deliveries')).map(({ status }) => status);
  expect(statuses.toSorted()).toEqual(['delivered', 'delivered', 'delivered', 'delivered', 'held', 'held']);
});
