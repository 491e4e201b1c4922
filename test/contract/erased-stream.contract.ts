import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { circle, iso, place } from '../scenario.ts';

export function erasedStreamContract(deploy: Deploy): void {
  test("an erasure takes its vehicle's alerts out of the stream, and nobody else's", async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    const owners = { 'forget-me': 'ann', 'ann-1': 'ann', 'bob-1': 'bob', 'bob-2': 'bob' };
    const [ann, bob] = await Promise.all(
      ['ann', 'bob'].map((owner) => server.withKey({ role: 'owner', owner })),
    );
    for (const [id, owner] of Object.entries(owners)) await server.put(`/v1/vehicles/${id}`, { owner });
    for (const client of [ann, bob]) await client.post('/v1/fences', circle());
    const cross = async (number, vehicleIds = Object.keys(owners)) => {
      const point = { timestamp: iso(number), ...place(number % 2 === 0 ? 0 : 5000) };
      await server.post(
        '/v1/positions',
        vehicleIds.map((vehicleId) => ({ vehicleId, ...point })),
      );
      await server.settle();
    };
    const open = async (client, lastEventId) => {
      const stream = await client.stream('/v1/alerts/stream', lastEventId);
      onTestFinished(stream.close);
      return stream.events;
    };
    const [all, bobs] = [await open(server), await open(bob)];
    for (let number = 0; number < 3; number++) await cross(number);
    await eventually(() => all.length === 12 && bobs.length === 6);
    const ids = (events) => events.map(({ event, data }) => event ?? data.id).sort();
    const expectResumes = async () => {
      for (const [client, events] of [
        [server, all],
        [bob, bobs],
      ]) {
        for (const at of [0, 1, 2, 4]) {
          const wanted = events
            .slice(at + 1)
            .filter(({ data }, index) => data.vehicleId !== 'forget-me' || at + 1 + index >= 12);
          const resumed = await open(client, events[at].id);
          await eventually(() => ids(wanted).every((id) => ids(resumed).includes(id)), 10_000);
          expect(ids(resumed)).toEqual(ids(wanted));
        }
      }
    };

    await ann.delete('/v1/vehicles/forget-me');
    await cross(3, ['ann-1', 'bob-1', 'bob-2']);
    await eventually(() => all.length === 15 && bobs.length === 8);
    await expectResumes();

    const folder = server.environment.FENCELINE_DATA;
    await eventually(() =>
      readdirSync(folder).every((name) => !readFileSync(join(folder, name)).includes('forget-me')),
    );
    // A vehicle that reports again under the erased id is a new one, and its alerts stay.
    await server.put('/v1/vehicles/forget-me', { owner: 'ann' });
    await cross(4);
    await eventually(() => all.length === 19 && bobs.length === 10);
    await expectResumes();
    expect([...all, ...bobs].filter(({ event }) => event)).toEqual([]);
  });
}
