import type { Redis } from 'ioredis';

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
