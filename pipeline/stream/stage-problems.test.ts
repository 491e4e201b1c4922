import { EventEmitter, once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { eventually } from '../../test/harness.ts';
import { CENTER } from '../../test/scenario.ts';
import { archive } from '../../topologies/archive.ts';
import { geofence } from '../../topologies/geofence.ts';

test('in one process, a batch that hangs is a problem until it ends, and leaves the process ready', async () => {
  const gate = new EventEmitter();
  const api = await startDriver({ workers: [geofence, { ...archive, handle: () => once(gate, 'open') }] });
  await api.post('/v1/positions', { vehicleId: 'van', ...CENTER });
  await eventually(() => gate.listenerCount('open') > 0);
  expect((await api.get('/v1/status')).problems).toEqual([]);

  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 30_000);
  onTestFinished(() => clock.mockRestore());
  expect((await api.get('/v1/status')).problems).toEqual([
    { name: 'archive', problem: 'It makes no progress. One batch has taken over 30 s.' },
  ]);
  expect(await api.get('/readyz')).toEqual({ status: 'ready', problems: ['archive'] });

  gate.emit('open');
  expect((await api.settle()).problems).toEqual([]);
});
