import { setTimeout as sleep } from 'node:timers/promises';
import { noisyDay, parkedOnBoundary } from '../pipeline/simulator/noisy-day.ts';
import { DAY_SETTINGS, type DaySettings, playDay } from '../pipeline/simulator/play-day.ts';
import { type Score, scoreDay } from '../pipeline/simulator/score-day.ts';
import type { Alert } from '../schemas/alert.ts';
import type { Status } from '../schemas/status.ts';
import { Fenceline } from './fenceline.ts';

const POLL_MS = 500;
const SEEDS = [1, 2, 3, 4, 5];
const PARKED = { positions: 1000, intervalsMs: [15_000, 600_000] };
const ROWS: [string, DaySettings][] = [
  ['Bare boundary', DAY_SETTINGS.bare],
  ['Defaults', DAY_SETTINGS.defaults],
  ['`confirmSeconds: 30`', DAY_SETTINGS.confirmed],
];
const COLUMNS: (keyof Score)[] = [
  'excursions',
  'missed',
  'merged',
  'breaches',
  'false',
  'doubled',
  'borderline',
  'late',
];

/** Plays the noisy day through a fresh server for each seed and setting. docs/accuracy.md explains the counts. */
export async function reportAccuracy(): Promise<string> {
  const endMs = Date.now();
  const days = SEEDS.map((seed) => noisyDay(seed, endMs));
  const dayRows: string[][] = [];
  const parkedRows: string[][] = [];
  for (const [name, settings] of ROWS) {
    // The days can run at the same time, because these are counts and not timings. That saves time, since each day
    // mostly waits for uploads to go quiet.
    const scores = await Promise.all(days.map(async (day) => scoreDay(day, await play(day, settings))));
    const totals = COLUMNS.map((column) => scores.reduce((sum, score) => sum + score[column], 0));
    dayRows.push([name, ...totals.map((total) => total.toLocaleString('en-US'))]);
    parkedRows.push([name, ...(await parkedCounts(settings, endMs))]);
  }
  return [
    table(['Settings', ...COLUMNS.map((column) => column[0].toUpperCase() + column.slice(1))], dayRows),
    table(
      ['Settings', ...PARKED.intervalsMs.map((ms) => `Parked, a position every ${ms / 1000} s`)],
      parkedRows,
    ),
  ].join('\n\n');
}

/** For each interval, the alerts under each seed. */
async function parkedCounts(settings: DaySettings, endMs: number): Promise<string[]> {
  const tracks = PARKED.intervalsMs.map((intervalMs) =>
    SEEDS.map((seed) => parkedOnBoundary(seed, PARKED.positions, intervalMs, endMs)),
  );
  const alerts = await play([{ uploads: tracks.flat() }], settings);
  return tracks.map((bySeed) =>
    bySeed
      .map(([first]) => alerts.filter(({ vehicleId }) => vehicleId === first.vehicleId).length)
      .join(', '),
  );
}

function play(trackers: Parameters<typeof playDay>[1], settings: DaySettings): Promise<Alert[]> {
  return Fenceline.use((server) => {
    const post = (path: string, body: unknown): Promise<unknown> => server.client.request('POST', path, body);
    const all = async (path: string): Promise<Alert[]> => {
      const alerts: Alert[] = [];
      for await (const alert of server.all<Alert>(path)) alerts.push(alert);
      return alerts;
    };
    // Timed benchmarks poll without a pause. Here that would only take processor time from the servers.
    const settle = async (): Promise<void> => {
      while ((await server.get<Status>('/v1/status')).lag !== 0) await sleep(POLL_MS);
    };
    return playDay({ post, all, settle }, trackers, settings);
  });
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
