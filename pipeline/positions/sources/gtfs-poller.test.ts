import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FEED_BYTES } from '../../../test/fixtures/gtfs-feed.ts';
import { eventually } from '../../../test/harness.ts';
import { fetchFeed } from './gtfs-fetch.ts';
import { FeedPoller } from './gtfs-poller.ts';

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

function poll(url) {
  const context = {
    runtime: { store: { get: async () => [], write: async () => true } },
    logger: { warn() {} },
  };
  const taken = [];
  const poller = new FeedPoller(context, { url, headers: {}, intervalMs: 10 }, async (all) =>
    taken.push(...all),
  );
  onTestFinished(() => poller.close());
  return { poller, taken };
}

const feedOf = (timestamp, entity) =>
  JSON.stringify({ header: { gtfsRealtimeVersion: '2.0', timestamp }, entity });

test('a key follows a redirect only within its own site', async () => {
  const keys = [];
  const note = ({ headers }) => keys.push([headers.key, headers.authorization]);
  const other = await serve((request, response) => note(request) && response.end(FEED_BYTES));
  const own = await serve((request, response) => {
    note(request);
    response.writeHead(302, { location: request.url === '/' ? '/moved' : other }).end();
  });
  await fetchFeed({ url: own.replace('//', '//a:%40@'), headers: { key: 'k' } }, AbortSignal.timeout(30_000));
  const sent = ['k', `Basic ${btoa('a:@')}`];
  expect(keys).toEqual([sent, sent, [undefined, undefined]]);
});

test('a vehicle with no time of its own is new only when it has moved', async () => {
  let polls = 0;
  const url = await serve((_, response) => {
    const position = { latitude: ++polls < 3 ? 1 : 2, longitude: 1 };
    response.end(feedOf(1_700_000_000 + polls, [{ id: 'bus', vehicle: { position } }]));
  });
  const { taken } = poll(url);
  await eventually(() => polls > 5);
  expect(taken.map(({ timestamp }) => timestamp)).toEqual([1_700_000_001, 1_700_000_003]);
});

test('one lost poll is no outage, and two are', async () => {
  let [polls, failures] = [0, 0];
  const url = await serve((_, response) => {
    polls++;
    if (failures-- > 0) response.writeHead(500);
    response.end(FEED_BYTES);
  });
  const { poller } = poll(url);
  async function sinceAfter(count) {
    failures = count;
    const before = polls;
    await eventually(() => polls > before + count + 1);
    return poller.state().sinceMs;
  }
  const sinceMs = await sinceAfter(0);
  expect(await sinceAfter(1)).toBe(sinceMs);
  expect(await sinceAfter(2)).toBeGreaterThan(sinceMs);
});

test('a feed that stands still is down', async () => {
  const { poller } = poll(await serve((_, response) => response.end(FEED_BYTES)));
  await eventually(() => poller.state().sinceMs);
  const now = Date.now;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 91_000);
  onTestFinished(() => clock.mockRestore());
  expect(await eventually(() => poller.state().problem)).toContain('has not changed since');
  expect(poller.state().sinceMs).toBeUndefined();
});

test('a feed of trip updates is named as such', async () => {
  const { poller } = poll(
    await serve((_, response) => response.end(feedOf(1, [{ id: '1', tripUpdate: {} }]))),
  );
  expect(await eventually(() => poller.state().problem)).toContain('trip updates');
});
