import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_KEY, runCommand, startServer } from '../../test/harness.ts';
import { iso, place } from '../../test/scenario.ts';

test("a file's wrong clocks are mended, and the server keeps the times that they gave", async () => {
  const server = await startServer();
  onTestFinished(() => server.remove());
  const clocks = {
    stuck: (seconds) => Math.min(seconds, 310),
    stepped: (seconds) => seconds - (seconds > 610 ? 600 : 0),
  };
  const seconds = Array.from({ length: 40 }, (_, step) => 10 + 30 * step);
  const rows = seconds.flatMap((second) =>
    Object.entries(clocks).map(([id, given]) => [
      id,
      iso(given(second)),
      ...Object.values(place(15 * second)),
    ]),
  );
  const file = ['device,time,lat,lon', ...rows].join('\n');
  for (const _time of ['first', 'again']) {
    const { code } = await runCommand(['send', '-', '--url', server.url, '--key', ADMIN_KEY], {}, file);
    expect(code).toBe(0);
    await server.settle();
    for (const [id, given] of Object.entries(clocks)) {
      const stored = await server.all(`/v1/positions?vehicleId=${id}`);
      expect(
        stored.map(({ timestamp, deviceTime, attributes }) => [timestamp, deviceTime, attributes]),
      ).toEqual(
        seconds.map((second) => [
          iso(second),
          given(second) === second ? undefined : iso(given(second)),
          undefined,
        ]),
      );
    }
  }
});
