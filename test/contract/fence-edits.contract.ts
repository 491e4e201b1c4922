import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, startServer } from '../harness.ts';
import { circle } from '../scenario.ts';

/** On a cluster, `first` and `second` are two API processes. Embedded, they are the same one. */
export function fenceEditsContract(deploy: Deploy) {
  let first;
  let second;
  beforeAll(async () => {
    const environment = deploy();
    first = await startServer(environment);
    const isCluster = 'FENCELINE_KAFKA_BROKERS' in environment;
    second = isCluster ? await startServer({ ...environment, FENCELINE_ROLES: 'api' }) : first;
  });
  afterAll(async () => {
    if (second !== first) await second?.kill();
    await first?.remove();
  });

  const put = (api, id, fields = {}, headers = {}) =>
    api.request('PUT', `/v1/fences/${id}`, circle({ id, ...fields }), headers);
  const etagOf = async (api, id) => (await api.request('GET', `/v1/fences/${id}`)).headers.get('etag');

  test('a fence has one ETag in every process, and a save with an older one is refused', async () => {
    const old = (await first.request('POST', '/v1/fences', circle({ id: 'yard' }))).headers.get('etag');
    expect(old).toMatch(/^".+"$/);
    expect(await etagOf(second, 'yard')).toBe(old);
    const saved = await put(second, 'yard', { rule: 'keep-out' }, { 'if-match': `"other", ${old}` });
    expect(saved.status).toBe(200);
    expect(saved.headers.get('etag')).toBe(await etagOf(first, 'yard'));

    expect(await put(first, 'yard', {}, { 'if-match': old })).toMatchObject({
      status: 412,
      body: { field: 'If-Match', detail: expect.stringContaining('has changed') },
    });
    expect(await first.get('/v1/fences/yard')).toMatchObject({ rule: 'keep-out' });
    expect((await put(first, 'yard', {}, { 'if-match': '*' })).status).toBe(200);
  });

  test('a stale delete is refused, and a stale save does not revive a deleted fence', async () => {
    const old = (await put(first, 'gone')).headers.get('etag');
    const fresh = (await put(first, 'gone', { name: 'Renamed' })).headers.get('etag');
    const remove = (etag) => second.request('DELETE', '/v1/fences/gone', undefined, { 'if-match': etag });
    expect([(await remove(old)).status, (await remove(fresh)).status]).toEqual([412, 204]);
    for (const etag of [fresh, '*'])
      expect((await put(first, 'gone', {}, { 'if-match': etag })).status).toBe(412);
    expect((await first.request('GET', '/v1/fences/gone')).status).toBe(404);
  });

  test('of saves that race with one ETag, or to create one fence, exactly one wins', async () => {
    let headers = { 'if-none-match': '*' };
    for (let round = 0; round < 5; round++) {
      const answers = await Promise.all(
        Array.from({ length: 8 }, (_, racer) =>
          put(racer % 2 ? first : second, 'raced', { name: `${round} ${racer}` }, headers),
        ),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(412)]);
      const winner = answers.find(({ status }) => status === 200);
      expect(await second.get('/v1/fences/raced')).toEqual(winner.body);
      headers = { 'if-match': winner.headers.get('etag') };
    }
  });

  test('a save with If-Match never undoes a plain save or a delete that races with it', async () => {
    for (let round = 0; round < 6; round++) {
      const etag = (await put(first, 'mixed')).headers.get('etag');
      await Promise.all([
        round % 2 ? second.delete('/v1/fences/mixed') : put(second, 'mixed', { name: 'Plain' }),
        put(first, 'mixed', { name: 'Conditional' }, { 'if-match': etag }),
      ]);
      expect(await first.request('GET', '/v1/fences/mixed')).toMatchObject(
        round % 2 ? { status: 404 } : { body: { name: 'Plain' } },
      );
    }
  });
}
