import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { decodeFeed } from '../pipeline/positions/gtfs-protobuf.ts';
import { startOwnServer } from './contract/source-rig.ts';
import { FEED_BYTES, FEED_POSITIONS } from './fixtures/gtfs-feed.ts';
import { runCommand } from './harness.ts';

test('a saved feed gives the same positions in protobuf and in JSON, and one cut short is refused', async () => {
  const server = await startOwnServer({});
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-feed-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  function send(content) {
    writeFileSync(join(folder, 'feed'), content);
    return runCommand(['send', join(folder, 'feed'), '--url', server.url, '--key', server.key]);
  }
  const json = JSON.stringify(decodeFeed(FEED_BYTES));
  const snakeCase = json.replace(/[A-Z](?=\w*":)/g, (letter) => `_${letter.toLowerCase()}`);
  for (const content of [FEED_BYTES, `${json}\n${snakeCase}\n`]) {
    expect(await send(content)).toMatchObject({ code: 0 });
    expect(await server.settle()).toMatchObject({ rejected: 0 });
    const positions = await server.all('/v1/positions');
    expect(positions.toSorted((a, b) => a.latitude - b.latitude)).toMatchObject(FEED_POSITIONS);
  }
  expect(await server.get('/metrics')).toContain('fenceline_positions_accepted_total 6');
  expect((await send(FEED_BYTES.subarray(0, 40))).stderr).toContain('cannot be read as GTFS-realtime');
});
