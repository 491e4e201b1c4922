import { EventEmitter, once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, prepareServer } from '../harness.ts';
import { CENTER, circle, place } from '../scenario.ts';
import { startElasticProxy } from './elastic-proxy.ts';
import { SESSION_SECONDS } from './fault-run.ts';
import { whileFrozen } from './kills.ts';

const VEHICLES = Array.from({ length: 9 }, (_, index) => `${index}-gone`);

/** A worker that is behind must not bring an erased vehicle back. */
export function erasureFaults(cluster) {
  test.for([
    ['with positions unread', false, 'wakes'],
    ['with a write on its way', true, 'wakes'],
    ['with a write on its way, and was then killed', true, 'is killed'],
  ])('a vehicle stays erased though a worker froze %s', async ([, isWriting, fate]) => {
    const proxy = await startElasticProxy(cluster.elasticsearch.url);
    const environment = { ...cluster.deploy(), FENCELINE_KAFKA_SESSION_SECONDS: String(SESSION_SECONDS) };
    const api = await prepareServer(environment);
    const laggard = await prepareServer({
      ...environment,
      FENCELINE_DATA: api.environment.FENCELINE_DATA,
      FENCELINE_ROLES: 'locate,archive,repair,notify',
      FENCELINE_ELASTICSEARCH_URL: proxy.url,
    });
    onTestFinished(() => laggard.kill().then(() => Promise.all([api.remove(), proxy.stop()])));
    await Promise.all([api.start(), laggard.start()]);
    await api.post('/v1/fences', circle());
    const report = (vehicleIds) =>
      api.post(
        '/v1/positions',
        [CENTER, place(2000)].flatMap((point) => vehicleIds.map((vehicleId) => ({ vehicleId, ...point }))),
      );
    await eventually(async () => {
      await report(VEHICLES.map((id) => `kept-${id}`));
      await api.settle();
      return (
        /records_total\{stage="archive"\} [1-9]/.test(await laggard.get('/metrics')) && proxy.writeCount > 0
      );
    });

    const gate = new EventEmitter().setMaxListeners(0);
    if (isWriting) {
      proxy.hold = () => once(gate, 'open');
      await report(VEHICLES);
      await eventually(() => gate.listenerCount('open') > 0);
    }
    await whileFrozen(laggard, async () => {
      if (!isWriting) await report(VEHICLES);
      await api.settle();
      await Promise.all(VEHICLES.map((vehicleId) => api.delete(`/v1/vehicles/${vehicleId}`)));
      await api.settle();
      proxy.hold = async () => {};
      gate.emit('open');
      await eventually(() => proxy.answerCount === proxy.writeCount);
      expect(await tracesOn(api)).toEqual([]);
      if (fate === 'is killed') process.kill(laggard.pid, 'SIGKILL');
    });
    if (fate === 'wakes') {
      // Its clean exit shows that whatever it had in hand is done.
      await eventually(() => laggard.get('/readyz'));
      expect(await laggard.stop()).toBe(0);
    }
    expect(await tracesOn(api)).toEqual([]);
    expect((await api.settle()).positions).toBeGreaterThan(0);
  });
}

async function tracesOn(api) {
  await api.settle();
  const lists = await Promise.all(
    ['vehicles', 'positions', 'alerts', 'visits'].map((list) => api.all(`/v1/${list}`)),
  );
  return lists.flat().filter(({ vehicleId }) => VEHICLES.includes(vehicleId));
}
