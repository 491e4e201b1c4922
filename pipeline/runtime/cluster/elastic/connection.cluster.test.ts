import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import { position, positionBlocks } from '../../../../test/elastic/blocks.ts';
import { openHistory } from '../../../../test/elastic/open-history.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { startElasticsearch } from '../../../../test/servers/elasticsearch.ts';
import { missingPrograms } from '../../../../test/servers/missing-programs.ts';

const blocks = positionBlocks([position()]);

/** Checks that every kind of call is refused, and gives all that a log could show of it. */
async function failuresOf({ history, logs }, message) {
  const calls = [
    history.setUp(),
    history.write(POSITIONS, blocks),
    history.search(POSITIONS, { limit: 1 }),
    history.refresh(),
  ];
  const errors = (await Promise.allSettled(calls)).map(({ reason }) => reason);
  for (const error of errors) {
    expect(error).toMatchObject({
      name: 'Refusal',
      kind: 'unavailable',
      message: expect.stringMatching(message),
    });
  }
  const health = await history.check();
  expect(health.problem).toMatch(message);
  return inspect([errors, health, logs], { depth: null, showHidden: true });
}

describe.skipIf(!hasCluster || missingPrograms().length > 0)('a secured Elasticsearch', () => {
  let server: Awaited<ReturnType<typeof startElasticsearch>>;
  beforeAll(async () => {
    server = await startElasticsearch({ secured: true, heapMegabytes: 512 });
  });
  afterAll(() => server?.remove());

  it('takes the password in the URL', async () => {
    const { history } = openHistory({ elasticsearchUrl: server.url });
    await history.write(POSITIONS, blocks);
    await history.refresh();
    expect((await history.count(undefined)).positions).toBe(1);
  });

  it('names wrong credentials as the cause, and shows none of them', async () => {
    const url = Object.assign(new URL(server.url), { password: 'wrong-secret' });
    const shown = await failuresOf(openHistory({ elasticsearchUrl: url.href }), /refused the credentials/);
    expect(shown).not.toMatch(/wrong-secret|Basic [\w+/]{12}/);
    const keyed = openHistory({ elasticsearchUrl: url.origin, elasticsearchApiKey: btoa('id:wrong') });
    expect(await failuresOf(keyed, /refused the credentials/)).not.toContain(btoa('id:wrong'));
  });

  it('is unavailable while the server is away, and writes once it is back', async () => {
    await server.stop();
    const opened = openHistory({ elasticsearchUrl: server.url });
    const shown = await failuresOf(opened, /cannot be reached/);
    expect(shown).not.toContain(server.credentials.password.slice(-12));
    expect(shown).not.toMatch(/Basic [\w+/]{12}/);
    await server.start();
    await opened.history.write(POSITIONS, blocks);
    await opened.history.refresh();
    const area = { latitude: 30, longitude: -97, radiusMeters: 1 };
    expect((await opened.history.search(POSITIONS, { area, limit: 5 })).matches).toHaveLength(1);
  });
});
