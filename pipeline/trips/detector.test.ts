import { expect, test } from 'vitest';
import { DEFAULT_STOP_RULE } from '../../schemas/trip.ts';
import { Track } from '../../test/contract/trip-tracks.ts';
import { place } from '../../test/scenario.ts';
import { seededRandom } from '../../test/seeded-random.ts';
import { Detector } from './detector.ts';
import { ignitionIn } from './idling.ts';
import { Motion } from './motion.ts';

const HOUR = 3600;
const [ON, OFF] = [{ ignition: true }, { ignition: false }];
const [STILL, MOVING] = [{ speed: 0 }, { speed: 36 }];
const HEARTBEAT = { latitude: Number.NaN };
const track = () => new Track(0);

function legsOf({ fixes }) {
  const legs = new Map();
  const span = (startMs, endMs) => `${startMs / 1000}-${endMs === Infinity ? '' : endMs / 1000}`;
  const detector = new Detector(DEFAULT_STOP_RULE, {
    onTrip({ tripStartMs, tripMeters }, endMs) {
      const total = endMs === Infinity ? '' : ` ${Math.round(tripMeters)} m`;
      legs.set(`trip ${tripStartMs}`, `trip ${span(tripStartMs, endMs)}${total}`);
    },
    onStop({ arrivedMs, idleMs }, endMs) {
      const total = endMs !== Infinity && idleMs ? ` idle ${idleMs / 1000}` : '';
      legs.set(`stop ${arrivedMs}`, `stop ${span(arrivedMs, endMs)}${total}`);
    },
  });
  const motion = new Motion();
  for (const { timestamp: timeMs, speed = Number.NaN, accuracy = Number.NaN, ...rest } of fixes)
    detector.take(motion, { timeMs, speedKmh: speed, accuracyMeters: accuracy, ...rest }, ignitionIn(rest));
  return [...legs.values()].join(', ');
}

test.each([
  ['no stop is shorter than the rule', track().park(270).at(30, 90).drive(900), 'stop 0-300, trip 300-'],
  [
    'rolling to a halt between rare fixes',
    track().at(0, 0).drive(900).at(120, 960).at(180, 960),
    'trip 0-90 960 m, stop 90-',
  ],
  [
    'a trip between stops',
    track().park(600).drive(3000).park(300),
    'stop 0-600, trip 600-900 3000 m, stop 900-',
  ],
  [
    'a fix each second',
    track().park(600).drive(1250, {}, 1).park(300),
    'stop 0-600, trip 600-725 1250 m, stop 725-',
  ],
  [
    'a wait that is too short',
    track().at(0, 0).drive(900).park(270).drive(900).park(300),
    'trip 0-450 1800 m, stop 450-',
  ],
  [
    'parking just short of 100 m from a fix',
    track().at(0, 0).drive(900).at(30, 995).at(30, 1005).park(300),
    'trip 0-120 995 m, stop 120-',
  ],
  [
    'a sleep',
    track()
      .at(0, 0)
      .drive(900)
      .at(8 * HOUR, 910)
      .drive(900),
    'trip 0-90 900 m, stop 90-28890, trip 28890-',
  ],
  [
    'waking on the way',
    track()
      .at(0, 0)
      .drive(900)
      .at(8 * HOUR, 1900)
      .drive(900),
    'trip 0-90 900 m, stop 90-28770, trip 28770-',
  ],
  [
    'a short sleep with the ignition off',
    track().at(0, 0).drive(900, OFF).at(900, 1900, ON).drive(900),
    'trip 0-90 900 m, stop 90-870, trip 870-',
  ],
  [
    'a tunnel',
    track().at(0, 0).drive(900, MOVING).at(1200, 5900, MOVING).park(300),
    'trip 0-1290 5900 m, stop 1290-',
  ],
  [
    'hours on the road with no signal',
    track()
      .at(0, 0)
      .drive(900)
      .at(3 * HOUR, 200_000)
      .park(330),
    'trip 0-10890 200000 m, stop 10890-',
  ],
  [
    'switched off while it drove',
    track()
      .at(0, 0)
      .drive(900, MOVING)
      .at(8 * HOUR, 5900, MOVING),
    'trip 0-90 900 m, trip 28290-',
  ],
  [
    'a jump between rare fixes',
    track().park(1200, STILL, 600).at(600, 2000, STILL).at(600, 0, STILL),
    'stop 0-',
  ],
  ['a jump that lasts minutes', track().park(600).at(30, 500).park(180).at(30, 0), 'stop 0-'],
  [
    'a jump during a stop that is not yet one',
    track().at(0, 0).drive(900).park(150).at(30, 2000).at(30, 900).park(90),
    'trip 0-90 900 m, stop 90-',
  ],
  [
    'a jump on the way',
    track().at(0, 0).drive(900).at(30, 90_000).at(30, 1500).park(300),
    'trip 0-150 1500 m, stop 150-',
  ],
  [
    'two wild fixes in a row while parked',
    track().park(600, STILL).at(15, 700, STILL).at(15, -1200, STILL).at(15, 0, STILL).park(300, STILL),
    'stop 0-',
  ],
  [
    'a tracker that always states no speed',
    track().park(600, STILL).drive(3000, STILL).park(300, STILL),
    'stop 0-600, trip 600-900 3000 m, stop 900-',
  ],
  [
    'an errand round the corner',
    track()
      .park(600, STILL)
      .at(15, 10, MOVING)
      .at(15, 200, STILL)
      .park(90, STILL)
      .at(30, 0, STILL)
      .park(330, STILL),
    'stop 0-615, trip 615-750 400 m, stop 750-',
  ],
  [
    'a jump further than it could have pulled away',
    track().park(600, STILL).at(15, 10, MOVING).at(15, 900, STILL).at(15, 0, STILL),
    'stop 0-',
  ],
  [
    'passing a place twice with no signal between',
    track().at(0, 0).drive(900, MOVING).at(600, 850, MOVING).drive(-900, MOVING).park(300),
    'trip 0-780 1850 m, stop 780-',
  ],
  [
    'the same, but slowly enough to have parked',
    track().at(0, 0).drive(900, MOVING).at(600, 850, { speed: 20 }).drive(-900, MOVING),
    'trip 0-90 900 m, stop 90-685, trip 685-',
  ],
  [
    'the same, but overnight',
    track()
      .at(0, 0)
      .drive(900, MOVING)
      .at(8 * HOUR, 850, MOVING)
      .drive(-900, MOVING),
    'trip 0-90 900 m, stop 90-28885, trip 28885-',
  ],
  [
    'a last fix that is repeated with its speed',
    track().at(0, 0).drive(900, MOVING).park(1200, MOVING, 600),
    'trip 0-90 900 m, stop 90-',
  ],
  ['a wrong first fix', track().at(0, 700, STILL).at(30, 0, STILL).park(600), 'stop 30-'],
  [
    'coarse fixes',
    track().park(600).at(30, 900, { accuracy: 800 }).at(30, 300, { accuracy: 800 }).at(30, 0),
    'stop 0-',
  ],
  [
    'a fix only on parking',
    track()
      .at(0, 0)
      .at(8 * HOUR, 5000)
      .at(8 * HOUR, 0)
      .at(600, 0),
    'stop 0-28200, trip 28200-28800 5000 m, stop 28800-57000, trip 57000-57600 5000 m, stop 57600-',
  ],
  [
    'an aircraft',
    track().at(0, 0, { speed: 720 }).at(30, 6000, { speed: 720 }).at(30, 12_000, { speed: 720 }).park(300),
    'trip 0-60 12000 m, stop 60-',
  ],
  ['idling', track().park(120, ON).park(480, OFF).park(90, ON).drive(900), 'stop 0-690 idle 210, trip 690-'],
  [
    'a tracker that goes off with the engine',
    track().park(60, ON).at(HOUR, 0, ON).drive(900),
    'stop 0-3660 idle 60, trip 3660-',
  ],
  [
    'the ignition in a heartbeat',
    track()
      .at(0, 0, ON)
      .at(45, 0, { ...HEARTBEAT, ...OFF })
      .at(555, 0)
      .drive(900),
    'stop 0-600 idle 45, trip 600-',
  ],
  ['a clock that steps back', track().park(600).at(-500, 0).drive(900), 'stop 0-600, trip 100-'],
])('%s', (_name, given, expected) => {
  expect(legsOf(given)).toBe(expected);
});

test('a parked day adds no trip, however its fixes scatter within the stop', () => {
  for (let seed = 1; seed <= 20; seed++) {
    const random = seededRandom(seed);
    const parked = track();
    for (let fix = 0; fix < 2000; fix++)
      parked.at(1 + (seed % 4) * 14, 0, { ...place(48 * random(), 360 * random()), speed: 20 * random() });
    expect(legsOf(parked)).toMatch(/^stop \d+-$/);
  }
});

test('a stop on the date line stays one stop', () => {
  const parked = track();
  for (let fix = 0; fix < 40; fix++) parked.at(30, 0, { longitude: fix % 2 ? 179.9999 : -179.9999 });
  expect(legsOf(parked)).toMatch(/^stop \d+-$/);
});
