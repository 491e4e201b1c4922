import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually, startServer, type TestServer } from '../harness.ts';

/** Real tracks and their right alerts, which are not ours to ship. The tests run where they lie beside the checkout. */
const DATA = new URL('../../../shared/data/', import.meta.url);
const REQUEST_SIZE = 500;

function read(name: string) {
  const bytes = readFileSync(new URL(name, DATA));
  return (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
}

const rowsOf = (name: string) => read(name).trim().split(/\r?\n/).slice(1);

export interface Feed {
  send(positions: { vehicleId: string }[]): Promise<unknown>;
  /** Waits for what was sent to a broker, whose backlog is no part of `lag`. */
  drain?(): Promise<void>;
  /** The alerts as the store behind the API has them, in the answer file's form. */
  storedAlerts?(): Promise<string[]>;
}

/** A day of Austin's buses gives exactly the right alerts, through a crash and when it is all sent again. */
export function busDayContract(deploy: Deploy, openFeed: (server: TestServer) => Promise<Feed>) {
  test.skipIf(!existsSync(DATA))(
    'a day of buses, killed midway and then sent twice',
    { timeout: 400_000 },
    async () => {
      const server = await startServer(deploy());
      onTestFinished(() => server.remove());
      const { features } = JSON.parse(read('austin/austin_neighborhoods.geojson'));
      await server.post(
        '/v1/fences',
        features.map(({ geometry }, id) => ({ id: String(id), geometry, marginMeters: 0 })),
      );
      const positions = rowsOf('austin/capmetro_2017-03-21.csv.gz')
        .map((row) => row.split(','))
        .map(([vehicleId, timestamp, speedMps, , , latitude, longitude]) => ({
          vehicleId,
          timestamp,
          speedMps,
          latitude,
          longitude,
        }))
        .sort((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp));
      const expected = rowsOf('expected/austin_neighborhoods.csv.gz').sort();
      expect(expected).toHaveLength(20_151);

      const feed = await openFeed(server);
      async function sendDay(killAt = -1) {
        for (let start = 0; start < positions.length; start += REQUEST_SIZE) {
          const part = positions.slice(start, start + REQUEST_SIZE);
          const sent = eventually(() => feed.send(part).then(() => true));
          if (start === killAt) await server.restart('SIGKILL');
          await sent;
        }
        await feed.drain?.();
        const status = await server.settle();
        const alerts = await server.all('/v1/alerts');
        const rows = alerts.map(({ vehicleId, timestamp, type, fenceId }) =>
          [vehicleId, timestamp, type, fenceId].join(),
        );
        expect(rows.sort()).toEqual(expected);
        if (feed.storedAlerts) expect((await feed.storedAlerts()).sort()).toEqual(expected);
        return status;
      }

      const { positions: stored, late, alerts } = await sendDay(20_000);
      // Of its 45,386 rows, three are at 0,0 and one repeats another.
      expect({ stored, late }).toEqual({ stored: 45_382, late: 0 });
      expect(await sendDay()).toMatchObject({ positions: stored, late, alerts });
    },
  );
}
