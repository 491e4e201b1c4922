import { expect, it } from 'vitest';
import { lngLatOf } from '../map/mercator.ts';
import { headingAt, moveFleet, spotAt } from './fleet.ts';

/** A vehicle after these reports, each a time, a longitude and a heading. */
function after(...reports: [number, number, number | null][]) {
  let fleet = { vehicles: new Map(), isPartial: false };
  for (const [atMs, longitude, heading] of reports) {
    fleet = moveFleet(
      fleet,
      { items: [['van', longitude, 0, heading, null, 0]], names: [], breaching: [] },
      atMs,
    );
  }
  return fleet.vehicles.get('van');
}

const longitudeAt = (van, timeMs) => lngLatOf(spotAt(van, timeMs))[0];

it('glides to the last position, and no further', () => {
  const van = after([0, 10, null], [1000, 10.01, null]);
  expect([1000, 1550, 9000].map((timeMs) => longitudeAt(van, timeMs).toFixed(4))).toEqual([
    '10.0000',
    '10.0050',
    '10.0100',
  ]);
});

it('carries on from where it is drawn when a position comes early', () => {
  expect(longitudeAt(after([0, 10, null], [1000, 10.01, null], [1550, 10.02, null]), 1550)).toBeCloseTo(
    10.005,
    6,
  );
});

it('jumps, with no trail, to a place that it cannot have driven to', () => {
  const van = after([0, 179.99, null], [1000, -179.99, null]);
  expect([longitudeAt(van, 1000), van.trail]).toEqual([expect.closeTo(-179.99, 6), []]);
});

it('points the way it moved if it gives no heading, and turns the short way', () => {
  expect(headingAt(after([0, 10, null], [1000, 10.01, null]), 9000)).toBeCloseTo(Math.PI / 2);
  expect(Math.cos(headingAt(after([0, 10, 350], [1000, 10.01, 10]), 1275))).toBeCloseTo(1);
});
