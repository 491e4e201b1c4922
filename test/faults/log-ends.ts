import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Gives a function that cuts from the brokers' logs all that is written from now on, as a power cut does to what was
 * not yet on disk. Call it while they are down. The controllers sync their own log, so that is left whole.
 */
export function noteLogEnds(nodes: { folder: string }[], topics = /./) {
  const sizes = nodes
    .map(({ folder }) => join(folder, 'data'))
    .flatMap((data) =>
      readdirSync(data)
        .filter((name) => /-\d+$/.test(name) && !name.startsWith('__cluster_metadata') && topics.test(name))
        .map((name) => join(data, name)),
    )
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.log'))
    .map((file) => [file, statSync(file).size]);
  return () => {
    for (const [file, size] of sizes) truncateSync(file, size);
  };
}
