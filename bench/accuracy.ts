import { noisyDay, parkedOnBoundary, type Tracker } from '../pipeline/simulator/noisy-day.ts';
import { DAY_SETTINGS, type DaySettings, playDay } from '../pipeline/simulator/play-day.ts';
import { type Score, scoreDay } from '../pipeline/simulator/score-day.ts';
import { DAY_MS } from '../pipeline/text/day.ts';
import type { Alert } from '../schemas/alert.ts';
import { withSimulatedServer } from './simulated-server.ts';

const END_MS = Date.parse('2026-06-02T00:00:00Z');
const SEEDS = [1, 2, 3, 4, 5];
const OTHER_SEEDS = [201, 202, 203, 204, 205];
const PARKED = { positions: 1000, intervalsMs: [15_000, 600_000] };
const DEFAULTS: [string, DaySettings] = ['Defaults', DAY_SETTINGS.defaults];
const DAY_ROWS: [string, DaySettings, seeds: number[]][] = [
  [...DEFAULTS, SEEDS],
  ['Defaults, other days', DAY_SETTINGS.defaults, OTHER_SEEDS],
  ['`confirmSeconds: 0`', DAY_SETTINGS.noWait, SEEDS],
];
const PARKED_ROWS: [string, DaySettings][] = [DEFAULTS, ['`marginMeters: 0`', DAY_SETTINGS.bare]];
const COLUMNS: (keyof Score)[] = [
  'excursions',
  'missed',
  'merged',
  'breaches',
  'false',
  'doubled',
  'parked',
  'withdrawn',
  'borderline',
  'prompt',
  'late',
];

/** Plays the noisy day through a fresh server for each seed and setting. docs/accuracy.md explains the counts. */
export async function reportAccuracy(): Promise<string> {
  const dayRows: string[][] = [];
  const parkedRows: string[][] = [];
  for (const [name, settings, seeds] of DAY_ROWS) {
    const scores: Score[] = [];
    for (const seed of seeds) {
      const day = noisyDay(seed, END_MS);
      scores.push(scoreDay(day, await play(day, settings)));
      console.error(`${name}, seed ${seed}: ${JSON.stringify(scores.at(-1))}`);
    }
    const totals = COLUMNS.map((column) => scores.reduce((sum, score) => sum + score[column], 0));
    dayRows.push([name, ...totals.map((total) => total.toLocaleString('en-US'))]);
  }
  for (const [name, settings] of PARKED_ROWS) parkedRows.push([name, ...(await parkedCounts(settings))]);
  return [
    table(['Settings', ...COLUMNS.map((column) => column[0].toUpperCase() + column.slice(1))], dayRows),
    table(
      ['Settings', ...PARKED.intervalsMs.map((ms) => `Parked, a position every ${ms / 1000} s`)],
      parkedRows,
    ),
  ].join('\n\n');
}

/** For each interval, the alerts under each seed. */
async function parkedCounts(settings: DaySettings): Promise<string[]> {
  const tracks = PARKED.intervalsMs.map((intervalMs) =>
    SEEDS.map((seed) => parkedOnBoundary(seed, PARKED.positions, intervalMs, END_MS)),
  );
  const alerts = await play([{ sent: tracks.flat(2) }], settings);
  return tracks.map((bySeed) =>
    bySeed
      .map(([first]) => alerts.filter(({ vehicleId }) => vehicleId === first.position.vehicleId).length)
      .join(', '),
  );
}

function play(trackers: Pick<Tracker, 'sent'>[], settings: DaySettings): Promise<Alert[]> {
  return withSimulatedServer(END_MS - DAY_MS, (server) => playDay(server, trackers, settings));
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
