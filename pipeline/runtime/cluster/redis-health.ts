import type { Redis } from 'ioredis';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import type { Health } from '../../ports/runtime.ts';
import { redisKey } from './redis-connection.ts';

const LOSS_SHOWN_MS = 24 * 3_600_000;

/**
 * The time at which this Redis was first seen with none of our data. Kafka keeps the first such mark,
 * so any other means that Redis has since been emptied, and says when that was noticed.
 */
export async function markRedis(redis: Redis, settings: ClusterSettings): Promise<string> {
  const key = redisKey(settings, 'mark');
  for (;;) {
    const mark = await redis.get(key);
    if (mark !== null) return mark;
    await redis.set(key, new Date().toISOString(), 'NX');
  }
}

/** What an emptied Redis has cost, for a day after it was noticed. */
export function describeLoss(mark: string, firstMark: string, nowMs: number): Health | undefined {
  if (mark === firstMark || nowMs - Date.parse(mark) > LOSS_SHOWN_MS) return undefined;
  return {
    name: 'redis-data',
    problem:
      `Redis was found emptied at ${mark}. Open visits, last positions, orders and pending notifications ` +
      'from before then are lost. Fences, tags and keys have come back from Kafka, and history is not affected.',
  };
}

/** Settings under which Redis will lose our data. Read from INFO, since hosted servers forbid CONFIG. */
export async function unsafeSettings(redis: Redis): Promise<string[]> {
  const info = await redis.info().catch(() => '');
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const policy = field('maxmemory_policy');
  const warnings: string[] = [];
  if (policy && policy !== 'noeviction') {
    warnings.push(
      `Redis may evict keys (${policy}), which would corrupt workers' state. Set maxmemory-policy to noeviction.`,
    );
  }
  if (field('aof_enabled') === '0') {
    warnings.push(
      'Redis has no append-only file, so a restart loses open visits, orders and pending notifications. Set appendonly to yes.',
    );
  }
  return warnings;
}
