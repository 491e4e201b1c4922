import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ALERTS } from '../../../../schemas/records/alert.ts';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import { alert, alertBlocks, NOON_MS, position, positionBlocks } from '../../../../test/elastic/blocks.ts';
import { openHistory, suiteSettings } from '../../../../test/elastic/open-history.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { showAlert } from '../../../stream/blocks/alert-view.ts';
import { positionId, showPosition } from '../../../stream/blocks/position-view.ts';
import { readEndpoint } from './endpoint.ts';

const rows = Array.from({ length: 20 }, (_, i) => position({ timeMs: NOON_MS + i, speedKmh: 100 + i }));

/** A history behind a proxy, under a path. `faults` may fail or change any bulk request or its items. */
async function behindProxy(faults) {
  const { url, authorization } = readEndpoint(suiteSettings().elasticsearchUrl, 'the URL');
  const proxy = createServer(async (request, response) => {
    const isBulk = request.url.includes('_bulk');
    let body = await text(request);
    const status = isBulk && faults.status?.(body);
    if (status) return response.writeHead(status).end();
    if (isBulk && faults.request) body = faults.request(body);
    const { accept, 'content-type': type = accept } = request.headers;
    const answer = await fetch(url + request.url.replace('/search', ''), {
      method: request.method,
      headers: { accept, 'content-type': type, ...(authorization && { authorization }) },
      body: body || undefined,
    });
    const json = await answer.json();
    if (isBulk) faults.items?.(json.items);
    response.writeHead(answer.status, {
      'content-type': 'application/json',
      'x-elastic-product': 'Elasticsearch',
    });
    response.end(JSON.stringify(json));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return openHistory({ elasticsearchUrl: `http://127.0.0.1:${proxy.address().port}/search/` });
}

describe.skipIf(!hasCluster)('bulk writes', () => {
  it.each([429, 500, 503])(
    'reject on a %i, whole or for one item, and a retry stores each once',
    async (status) => {
      const faults = { status: () => status };
      const { history, documents } = await behindProxy(faults);
      const write = () => history.write(POSITIONS, positionBlocks(rows));
      await expect(write()).rejects.toThrow(`answered ${status}`);

      faults.status = undefined;
      faults.items = (items) => {
        if (items[3].create.status === 201)
          items[3].create = { status, error: { type: 'busy', reason: 'full' } };
      };
      await expect(write()).rejects.toThrow(`answered ${status}: busy: full`);
      expect(await write()).toEqual([]);
      expect(await documents('positions')).toHaveLength(rows.length);
    },
  );

  it('return a document that the server refuses, and store the rest', async () => {
    const { history, documents } = await behindProxy({
      request: (body) => body.replaceAll('"speed":107', '"speed":"fast"'),
    });
    expect(await history.write(POSITIONS, positionBlocks(rows))).toEqual([
      { id: positionId(rows[7]), item: showPosition(rows[7]), reason: expect.stringContaining('[speed]') },
    ]);
    expect(await documents('positions')).toHaveLength(rows.length - 1);

    const bad = alert({ speedKmh: 107 });
    const refused = await history.write(ALERTS, alertBlocks([bad, alert({ vehicleId: 'van' })]));
    expect(refused).toMatchObject([{ id: showAlert(bad).id, item: showAlert(bad) }]);
    expect(await documents('visits')).toHaveLength(2);
  });

  it('split a request that is too large', async () => {
    const { history, documents } = await behindProxy({ status: (body) => body.length > 2000 && 413 });
    const huge = position({ vehicleId: 'van', attributes: JSON.stringify({ note: 'x'.repeat(3000) }) });
    const refused = await history.write(POSITIONS, positionBlocks([...rows, huge]));
    expect(refused).toMatchObject([{ item: { vehicleId: 'van' } }]);
    expect(await documents('positions')).toHaveLength(rows.length);
  });

  it('keep the outline of a corridor in several parts, short or long', async () => {
    const { history, documents } = await behindProxy({});
    const fences = [3, 3000].map((length) => {
      const line = (latitude) => Array.from({ length }, (_, step) => [step / 1000, latitude]);
      const geometry = { type: 'MultiLineString', coordinates: [line(50), line(51)] };
      const fence = { id: `route-${length}`, rule: 'keep-in', marginMeters: 0, geometry, radiusMeters: 30 };
      return { owner: '', id: fence.id, fence };
    });
    await history.mirror.writeFences(fences);
    const types = (await documents('fences')).map(({ outline }) => outline?.type);
    expect(types.sort()).toEqual(['MultiLineString', 'MultiPolygon']);
  });

  it('keep a fence whose outline is refused', async () => {
    const { history, documents, logs } = await behindProxy({
      request: (body) => body.replace('"outline":', '"radius":"wide","outline":'),
    });
    const geometry = {
      type: 'Polygon',
      coordinates: [
        [
          [0, 0],
          [1, 1],
          [1, 0],
          [0, 1],
        ],
      ],
    };
    const fence = { id: 'bow', name: 'Bow', rule: 'watch', marginMeters: 0, geometry };
    await history.mirror.writeFences([{ owner: '', id: 'bow', fence }]);
    expect(await documents('fences')).toEqual([{ fence_id: 'bow', fence_name: 'Bow', rule: 'watch' }]);
    expect(logs.join()).toContain('without its outline');
  });
});
