import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** A folder may import code only from itself and from the folders before it. Types may come from any folder. */
const LAYERS = [
  'schemas',
  'pipeline/client',
  'pipeline/geo',
  'pipeline/concurrency',
  'pipeline/collections',
  'pipeline/text',
  'pipeline/ports',
  'pipeline/stream',
  'pipeline/access',
  'pipeline/search',
  'pipeline/history',
  'pipeline/notify',
  'pipeline/positions',
  'pipeline/trips',
  'pipeline/reports',
  'pipeline/geofence/rules',
  'pipeline/fences',
  'pipeline/links/storage',
  'pipeline/vehicles',
  'pipeline/around/feed',
  'pipeline/geofence',
  'pipeline/around',
  'pipeline/dispatch',
  'pipeline/links',
  'pipeline/files',
  'pipeline/simulator',
  'pipeline/api',
  'pipeline/web',
  'pipeline/runtime',
  'pipeline/app',
  'pipeline/cli',
  'topologies',
  'bin',
];

/** The one folder that may import each server's client. */
const CLIENTS = {
  '@photostructure/sqlite': 'pipeline/runtime/embedded',
  '@elastic/elasticsearch': 'pipeline/runtime/cluster',
  bullmq: 'pipeline/runtime/cluster',
  ioredis: 'pipeline/runtime/cluster',
  kafkajs: 'pipeline/runtime/cluster',
};

const imports = ['schemas', 'pipeline', 'topologies', 'bin']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => `${root}/${name}`))
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
  .flatMap((file) =>
    [
      ...readFileSync(file, 'utf8').matchAll(/(?:^(?:import|export) (?!type )[^;']*|import\()'([^']+)'/gm),
    ].map(([, name]) => ({ file, target: name[0] === '.' ? posix.join(posix.dirname(file), name) : name })),
  );

const layerOf = (path) => LAYERS.findIndex((folder) => path.startsWith(`${folder}/`));

test('every folder of source has its place among the layers', () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(imports.filter(({ file }) => layerOf(file) < 0)).toEqual([]);
});

test('imports point one way', () => {
  expect(imports.filter(({ file, target }) => layerOf(target) > layerOf(file))).toEqual([]);
});

test('only a runtime imports the clients of its servers', () => {
  const strays = Object.entries(CLIENTS).flatMap(([client, folder]) =>
    imports.filter(({ file, target }) => target.startsWith(client) && !file.startsWith(folder)),
  );
  expect(strays).toEqual([]);
});
