import { Redis } from 'ioredis';

/** Deletes one prefix's keys alone. */
export async function deleteRedisKeys({ redisUrl, prefix }: { redisUrl: string; prefix: string }) {
  const redis = new Redis(redisUrl);
  try {
    for await (const keys of redis.scanStream({ match: `${prefix}:*`, count: 1000 })) {
      if (keys.length > 0) await redis.unlink(keys);
    }
  } finally {
    redis.disconnect();
  }
}
