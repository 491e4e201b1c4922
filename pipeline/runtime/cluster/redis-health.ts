import type { Redis } from 'ioredis';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import { redisKey } from './redis-connection.ts';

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
      'Redis has no append-only file, so after each restart all work waits while it is rebuilt from Kafka. Set appendonly to yes.',
    );
  }
  return warnings;
}
