import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { FORMAT_VERSION } from '../../../schemas/format.ts';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import { Format1Vehicles } from '../../geofence/format-1.ts';
import { PROGRESS_KEY } from '../../geofence/saved-geofencer.ts';
import type { Log } from '../../ports/log.ts';
import type { Claim, Store } from '../../ports/store.ts';
import { type Entries, EntriesWriter, unpackEntries, valueAt } from '../../stream/entries.ts';
import { STAGES } from '../../stream/stages.ts';
import { redisKey } from './redis-connection.ts';
import { stateKey } from './redis-store/keys.ts';

const LOCK_MS = 6000;
const CHUNKS_PER_READ = 16;
const VEHICLES_PER_READ = 2000;
/** Format 1 kept a partition's state as chunks of entries in these two lists, the older first. */
const LISTS = ['snapshot', 'journal'];

/**
 * Moves both lists aside, and puts a string in their place. A worker of format 1 that still runs then fails with
 * WRONGTYPE, and so cannot move the offset on from the state that is being upgraded.
 */
const SET_ASIDE = `
if redis.call('EXISTS', KEYS[1]) == 0 or redis.call('TYPE', KEYS[2]).ok == 'string' then return end
redis.call('HDEL', KEYS[1], 'claim')
for list = 2, 3 do
  if redis.call('EXISTS', KEYS[list]) == 1 then redis.call('RENAME', KEYS[list], KEYS[list + 2]) end
  redis.call('SET', KEYS[list], 'Upgraded from storage format 1')
end`;

interface Servers {
  redis: Redis;
  log: Log;
  store: Store;
  settings: ClusterSettings;
}

/**
 * Brings the workers' state in Redis from storage format 1 up to date, unless that is done. Kafka's records and
 * Elasticsearch's documents are read as they are.
 *
 * A process may be killed at any point, and many may start at once. The old keys go only at the very end. A partition
 * is written under a claim, and only if it is not upgraded yet. The lock merely keeps processes from voiding each
 * other's claims for ever.
 */
export async function upgradeFormat1(servers: Servers, logger: Logger): Promise<void> {
  const { redis, settings } = servers;
  const [formatKey, lockKey] = [redisKey(settings, 'format'), redisKey(settings, 'upgrading')];
  while ((await redis.get(formatKey)) === null) {
    if (!(await redis.set(lockKey, '', 'PX', LOCK_MS, 'NX'))) {
      await sleep(100);
      continue;
    }
    const renewal = setInterval(() => redis.pexpire(lockKey, LOCK_MS).catch(() => {}), LOCK_MS / 6);
    try {
      const oldKeys = await upgradeState(servers);
      const deleted = await redis.multi().unlink(oldKeys).set(formatKey, FORMAT_VERSION).exec();
      if (deleted?.[0][1]) logger.info(`Upgraded the data in Redis to storage format ${FORMAT_VERSION}`);
    } finally {
      clearInterval(renewal);
      await redis.del(lockKey);
    }
  }
}

/** Resolves to the keys that are no longer needed. */
async function upgradeState(servers: Servers): Promise<string[]> {
  const { redis, log, settings } = servers;
  const partitions = Array.from({ length: log.partitionCount('positions') }, (_, partition) => partition);
  const states = [
    ...partitions.map((partition) => ({ worker: STAGES.geofence.name, partition })),
    { worker: STAGES.dispatch.name, partition: 0 },
  ];
  const oldKeys = ['', ':cells', ':ids'].map((part) => redisKey(settings, `vehicles${part}`));
  const listsOf = new Map<(typeof states)[number], string[]>();
  for (const state of states) {
    const keyOf = (part: string): string => stateKey(settings, part, state.worker, state.partition);
    const lists = LISTS.map((list) => keyOf(`format-1-${list}`));
    await redis.eval(SET_ASIDE, 5, keyOf('head'), ...LISTS.map(keyOf), ...lists);
    if ((await redis.exists(lists)) > 0) listsOf.set(state, lists);
    oldKeys.push(...lists, keyOf('draft'), stateKey(settings, 'head', 'locate', state.partition));
  }
  for (const [{ worker, partition }, lists] of listsOf) {
    if (worker === STAGES.geofence.name) await upgradeVehicles(servers, partition, lists);
    else await upgradeOrders(servers, lists);
  }
  return oldKeys;
}

async function upgradeVehicles(servers: Servers, partition: number, lists: string[]): Promise<void> {
  const { redis, log, store, settings } = servers;
  let isDone = false;
  const claim = await store.claim(STAGES.geofence.name, partition, ({ keys }) => {
    isDone ||= keys.includes(PROGRESS_KEY);
  });
  if (isDone) return;
  const vehicles = new Format1Vehicles();
  for await (const entries of readLists(redis, lists)) vehicles.addState(entries);

  const ids = vehicles.vehicleIds();
  for (let start = 0; start < ids.length; start += VEHICLES_PER_READ) {
    const records = await redis.hmget(
      redisKey(settings, 'vehicles'),
      ...ids.slice(start, start + VEHICLES_PER_READ),
    );
    for (const [index, record] of records.entries()) {
      // Its first line held numbers, and each further line an attribute's name and value as JSON, with a tab between.
      const [numbers, ...lines] = record?.slice(0, -1).split('\n') ?? [''];
      const attributes = `{${lines.join().replaceAll('\t', ':')}}`;
      vehicles.setLocated(ids[start + index], Number(numbers.split(' ')[7]), attributes);
    }
  }

  const fromOffset = await redis.hget(stateKey(settings, 'head', 'locate', partition), 'offset');
  const ends = await log.follow({ topic: 'tracks', from: 'end', handle(): void {} });
  await ends.stop();
  const follower = await log.follow({
    topic: 'tracks',
    from: ends.startOffsets.with(partition, Number(fromOffset ?? 0)),
    handle: (batch) => vehicles.addTracks(batch.partition === partition ? batch.records : []),
  });
  await follower.catchUp().finally(follower.stop);
  for (const entries of vehicles.entries()) await commit(claim, entries, true);
}

/** Dispatch's entries are as they were. They only move from the lists to a hash, in one commit. */
async function upgradeOrders({ redis, store }: Servers, lists: string[]): Promise<void> {
  let isDone = false;
  const claim = await store.claim(STAGES.dispatch.name, 0, ({ keys }) => {
    isDone ||= keys.length > 0;
  });
  if (isDone) return;
  const all = new EntriesWriter();
  for await (const entries of readLists(redis, lists)) {
    for (const [index, key] of entries.keys.entries()) {
      all.bytes(valueAt(entries, index));
      all.end(key);
    }
  }
  await commit(claim, all.finish(), false);
}

async function commit(claim: Claim, entries: Entries, holdsVehicles: boolean): Promise<void> {
  if (
    await claim.commit({ entries, holdsVehicles, outputs: [], isUnrepeatable: true }, claim.nextOffset ?? 0)
  )
    return;
  throw new Error(
    'The upgrade of the data in Redis was interrupted by another process, and nothing was lost. ' +
      'Stop every process of the earlier version, then start this one again.',
  );
}

/** A chunk is the length of its packed keys, those keys, and the values. */
async function* readLists(redis: Redis, lists: string[]): AsyncGenerator<Entries> {
  for (const list of lists) {
    for (let start = 0, count = CHUNKS_PER_READ; count === CHUNKS_PER_READ; start += count) {
      const chunks = await redis.lrangeBuffer(list, start, start + CHUNKS_PER_READ - 1);
      count = chunks.length;
      for (const chunk of chunks) {
        const keysEnd = 4 + chunk.readUInt32LE();
        yield unpackEntries(chunk.subarray(4, keysEnd), chunk.subarray(keysEnd));
      }
    }
  }
}
