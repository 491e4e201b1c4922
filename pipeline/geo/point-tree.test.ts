import { expect, test } from 'vitest';
import { Random } from '../simulator/random.ts';
import { boxAround, boxContains } from './box.ts';
import { distanceMeters } from './distance.ts';
import { wrapLongitude } from './ellipsoid.ts';
import { PointTree } from './point-tree.ts';
import { Ranking } from './ranking.ts';

const HUBS = [
  [40.7, -74],
  [0, 0],
  [89.999, 10],
  [-17, 180],
];

test.each([1, 2, 3])('searches equal brute force while points crowd, move and leave (seed %i)', (seed) => {
  const random = new Random(seed);
  const below = (count) => Math.floor(random.between(0, count));
  const somewhere = () => {
    const [latitude, longitude] = HUBS[below(HUBS.length)];
    const spread = [0, 1e-6, 1e-3, 1][below(4)];
    return {
      latitude: Math.min(90, latitude + random.between(-spread, spread)),
      longitude: wrapLongitude(longitude + random.between(-spread, spread)),
    };
  };
  const tree = new PointTree();
  const points = new Map();
  for (const removedShare of [0, 0.3, 1, 0.9, 0.1]) {
    for (let step = 0; step < 8000; step++) {
      const [id, point] = [below(2000), somewhere()];
      if (random.between(0, 1) < removedShare) {
        points.delete(id);
        tree.remove(id);
      } else {
        points.set(id, point);
        tree.file(id, point.latitude, point.longitude);
      }
    }
    for (let search = 0; search < 20; search++) {
      const center = somewhere();
      const radiusMeters = [0.1, 50, 50_000, Infinity][below(4)];
      const expected = [...points]
        .map(([id, { latitude, longitude }]) => ({
          id,
          meters: distanceMeters(center.latitude, center.longitude, latitude, longitude),
        }))
        .filter(({ id, meters }) => id % 3 === 0 && meters <= radiusMeters)
        .sort((a, b) => a.meters - b.meters || a.id - b.id);
      const found = [];
      for (let page = 0; page < 8; page++) {
        const ranking = new Ranking(center, radiusMeters, 25, found.at(-1));
        tree.walkOutward(ranking, (ids) => {
          for (const id of ids.filter((one) => one % 3 === 0))
            ranking.offer(points.get(id).latitude, points.get(id).longitude, id, id);
        });
        found.push(...ranking.best);
      }
      expect(found.map(({ id }) => id)).toEqual(expected.slice(0, 200).map(({ id }) => id));

      const box = boxAround({ ...center, radiusMeters: Math.min(radiusMeters, 1e6) });
      const isInBox = (id) => boxContains(box, points.get(id).latitude, points.get(id).longitude);
      expect(tree.around(box, Infinity).filter(isInBox).sort()).toEqual(
        [...points.keys()].filter(isInBox).sort(),
      );
    }
  }
});

test('a search gives up at a crowd larger than it may look at', () => {
  const tree = new PointTree();
  for (let id = 0; id < 100; id++) tree.file(id, 52, 13);
  const ranking = new Ranking({ latitude: 52, longitude: 13 }, Infinity, 1);
  expect([99, 100].map((most) => tree.walkOutward(ranking, () => {}, most))).toEqual([false, true]);
  expect(tree.around({ west: 12, south: 51, east: 14, north: 53 }, 99)).toBeUndefined();
});
