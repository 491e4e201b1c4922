import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { Redis } from 'ioredis';
import { TOPICS } from '../../schemas/topics.ts';

const KEPT_BYTES = Object.fromEntries(
  Object.entries(TOPICS).flatMap(([topic, { keptBytes }]) => (keptBytes ? [[topic, keptBytes]] : [])),
);

/** The store's tables that are history, and so stay until the retention ends. */
const HISTORY_TABLES = ['orders', 'orders-by-status', 'orders-owners', 'deliveries', 'delivery-index'];

/** What a deployment stores in order to run, as opposed to what it is asked to keep. */
export async function workingBytes({ FENCELINE_DATA, FENCELINE_REDIS_URL, FENCELINE_PREFIX }) {
  if (FENCELINE_REDIS_URL)
    return { store: await redisBytes(FENCELINE_REDIS_URL, FENCELINE_PREFIX), writeAhead: 0, streamExcess: 0 };
  const writeAhead = readdirSync(FENCELINE_DATA)
    .filter((name) => name.endsWith('-wal'))
    .reduce((sum, name) => sum + statSync(join(FENCELINE_DATA, name)).size, 0);
  const database = new DatabaseSync(join(FENCELINE_DATA, 'log.sqlite'), { readOnly: true });
  const bytes = { store: logFileBytes(database), writeAhead, streamExcess: streamExcessBytes(database) };
  database.close();
  return bytes;
}

/** Free pages count. The topics that streams resume from do not: they fill up to a limit. */
function logFileBytes(database) {
  const { bytes } = database
    .prepare(`SELECT (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)
      - (SELECT total(pgsize) FROM dbstat WHERE name IN (SELECT value FROM json_each(?)))
      + (SELECT total(length(key) + length(value)) FROM rows WHERE name NOT IN (SELECT value FROM json_each(?)))
      AS bytes`)
    .get(
      JSON.stringify(['rows', ...Object.keys(KEPT_BYTES).map((topic) => `log_${topic}`)]),
      JSON.stringify(HISTORY_TABLES),
    );
  return bytes;
}

function streamExcessBytes(database) {
  return Object.entries(KEPT_BYTES).reduce((sum, [topic, limit]) => {
    const { bytes } = database.prepare(`SELECT total(length(value)) AS bytes FROM log_${topic}`).get();
    return sum + Math.max(0, bytes - limit);
  }, 0);
}

async function redisBytes(url: string, prefix: string) {
  const redis = new Redis(url);
  const keys = (await redis.keys(`${prefix}:*`)).filter(
    (key) => !HISTORY_TABLES.includes(/:(?:rows|row-order):(.*)/.exec(key)?.[1]),
  );
  const sizes = await Promise.all(keys.map((key) => redis.memory('USAGE', key, 'SAMPLES', 0)));
  redis.disconnect();
  return sizes.reduce((sum, bytes) => sum + bytes, 0);
}
