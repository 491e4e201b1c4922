import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { SOURCES } from '../positions/sources/all.ts';
import { decodePacked } from './messages.ts';
import { startTicker } from './ticker.ts';

// The fake clock reaches only the global timers.
vi.mock('node:timers/promises', async (original) => ({
  ...(await original()),
  setTimeout: (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs)),
}));

const START_MS = 1_800_000_000_000;
let stop;

beforeEach(() => vi.useFakeTimers({ now: START_MS }));
afterEach(async () => {
  await stop();
  vi.useRealTimers();
});

/** Starts a ticker on a log that only gathers the ticks. */
function ticksOf(roles, sources, lag = async () => 0) {
  const ticks = [];
  const append = async ([{ value }]) => void ticks.push(decodePacked({ value }).content);
  const context = {
    settings: { roles, cluster: {} },
    catalogue: { hasTimers: true, version: 1 },
    runtime: { log: { partitionCount: () => 1, append, lag } },
  };
  stop = startTicker(context, sources);
  return ticks;
}

it.each([
  [['api'], true],
  [['geofence'], false],
])('speaks for every source only where it serves the API: %j', async (roles, isFromApi) => {
  const ticks = ticksOf(roles, SOURCES);
  await vi.advanceTimersByTimeAsync(1000);
  expect(ticks.at(-1)).toMatchObject({ upSinceMs: START_MS, isFromApi });
});

it('sends nothing while telemetry waits to be ingested', async () => {
  const ticks = ticksOf(['api'], SOURCES, async () => 1);
  await vi.advanceTimersByTimeAsync(2000);
  expect(ticks).toEqual([]);
});

it('marks its ticks while a source is cut off, and then says since when it has listened', async () => {
  let sinceMs = Number.POSITIVE_INFINITY;
  const ticks = ticksOf(
    ['api'],
    [...SOURCES, { name: 'mqtt', backlog: [], listeningSinceMs: () => sinceMs }],
  );
  await vi.advanceTimersByTimeAsync(3000);
  expect(new Set(ticks.map(({ connectedSinceMs }) => connectedSinceMs.mqtt))).toEqual(new Set([null]));
  sinceMs = Date.now();
  await vi.advanceTimersByTimeAsync(1000);
  expect(ticks.at(-1)).toMatchObject({
    upSinceMs: START_MS,
    connectedSinceMs: { mqtt: START_MS + 3000 },
    isFromApi: true,
  });
});
