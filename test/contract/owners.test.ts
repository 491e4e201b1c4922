import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../client.ts';
import { embedded, eventually, startServer } from '../harness.ts';
import { ownersContract } from './owners.contract.ts';

ownersContract(embedded);

test('a server whose last admin key has expired makes another when it starts', async () => {
  const server = await startServer({ FENCELINE_ADMIN_KEY: '' });
  onTestFinished(() => server.remove());
  const newestAdmin = () => new Client(server.url, server.output.match(/fl_\S+/g).at(-1));
  const first = newestAdmin();
  const [{ id }] = await first.all('/v1/keys');
  const brief = await eventually(() =>
    first.withKey({ role: 'admin', expiresAt: new Date(Date.now() + 1000).toISOString() }),
  );
  await first.delete(`/v1/keys/${id}`);
  await eventually(async () => (await brief.request('GET', '/v1/keys')).status === 401);
  await server.restart();
  expect((await newestAdmin().request('GET', '/v1/keys')).status).toBe(200);
});
