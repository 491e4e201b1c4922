import { expect } from 'vitest';
import { circle, place } from '../scenario.ts';
import { seededRandom } from '../seeded-random.ts';

/** Nested and overlapping fences along the line on which the vehicles drive. */
export const FENCES = [
  circle({ id: 'depot', radiusMeters: 400, dwellSeconds: 240 }),
  circle({ id: 'town', radiusMeters: 1500 }),
  circle({ id: 'slow', radiusMeters: 800, confirmSeconds: 70, dwellSeconds: 600 }),
  circle({ id: 'prompt', radiusMeters: 600, confirmSeconds: 0, rule: 'keep-out' }),
  circle({ id: 'limit', radiusMeters: 1000, rule: 'keep-in', marginMeters: 200 }),
];

/** A vehicle that drives to and fro, parks, and now and then falls silent. It ends parked, shortly before `endMs`. */
function trackOf(random, length, endMs) {
  const statesSpeed = random() < 0.6;
  const fixes = [];
  let [seconds, meters, mps] = [0, 2000 * random(), 0];
  for (let step = 0; step < length; step++) {
    const isEnding = step >= length - 3;
    if (isEnding) mps = 0;
    else if (random() < 0.25) mps = [0, 0, 8, -8, 5, -5][Math.floor(6 * random())];
    if (meters > 2000) mps = -Math.abs(mps);
    const isSilent = !isEnding && random() < 0.06;
    seconds += isSilent ? 400 + Math.floor(3000 * random()) : 30;
    meters += mps * (isSilent ? 60 * random() : 30);
    if (meters < 0) [meters, mps] = [-meters, -mps];
    const isStray = step > 4 && !isEnding && random() < 0.02;
    const speed = statesSpeed ? { speed: 3.6 * Math.abs(mps) } : {};
    fixes.push({ seconds, ...place(meters + (isStray ? 1800 : 0)), ...speed });
  }
  return fixes.map((fix) => ({
    ...fix,
    seconds: undefined,
    timestamp: endMs + 1000 * (fix.seconds - seconds),
  }));
}

/** Cuts a track into parts, some of them interleaved, and deals those out to the rounds at random. */
function uploadsOf(random, track, roundCount) {
  const rounds = Array.from({ length: roundCount }, () => []);
  const pick = () => rounds[Math.floor(roundCount * random())];
  const switchChance = [0.03, 0.15, 0.9][Math.floor(3 * random())];
  let round = pick();
  for (const fix of track) {
    if (random() < switchChance) round = pick();
    round.push(fix);
  }
  return rounds;
}

/** Each track is sent twice: in order by `twin-N`, and in rounds by `van-N`. Both then drive off. */
export function shuffledFleet(seed, { vehicles, length, rounds: roundCount }) {
  const random = seededRandom(seed);
  const endMs = Date.now() - 3_600_000;
  const rounds = Array.from({ length: roundCount }, () => []);
  const last = [];
  for (let number = 0; number < vehicles; number++) {
    const track = trackOf(random, length, endMs);
    const as = (name, fixes) => fixes.map((fix) => ({ ...fix, vehicleId: `${name}-${number}` }));
    rounds[0].push(...as('twin', track));
    for (const [round, fixes] of uploadsOf(random, track, roundCount).entries())
      rounds[round].push(...as('van', fixes));
    const away = [1, 2, 3].map((step) => ({
      ...place(number % 2 ? 9000 : 0),
      speed: 0,
      timestamp: endMs + step * 600_000,
    }));
    last.push(...as('twin', away), ...as('van', away));
  }
  return { rounds, last };
}

/** Each `van-N` must have the visits, the alerts and the time on site of its twin. */
export async function expectSameAsTwins(client) {
  const to = new Date().toISOString();
  const lists = {
    '/v1/visits': ({ type, fenceId, start, end, initial, durationSeconds, gaps }) =>
      [type, fenceId, start, end, initial, durationSeconds, end && gaps].join(' '),
    '/v1/alerts?type=enter,exit,breach,clear': ({ type, fenceId, timestamp }) =>
      [fenceId, timestamp, type].join(' '),
    [`/v1/alerts?type=dwell&to=${to}`]: ({ fenceId, timestamp }) => [fenceId, timestamp].join(' '),
    [`/v1/reports/time-on-site?groupBy=vehicle&to=${to}`]: ({ vehicleId, ...row }) => JSON.stringify(row),
  };
  for (const [path, brief] of Object.entries(lists)) {
    const items = await client.all(path);
    const of = (name) =>
      items
        .filter(({ vehicleId }) => vehicleId.startsWith(name))
        .map((item) => `${item.vehicleId.split('-')[1]} ${brief(item)}`)
        .sort();
    expect(of('twin').length).toBeGreaterThan(0);
    expect(of('van'), path).toEqual(of('twin'));
  }
  const visitIds = new Set((await client.all('/v1/visits')).map(({ id }) => id));
  const alerts = await client.all('/v1/alerts');
  expect(alerts.filter(({ visitId }) => !visitIds.has(visitId))).toEqual([]);
}
