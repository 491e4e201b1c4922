import type { TestProject } from 'vitest/node';
import { startCluster } from './servers/cluster.ts';
import { missingPrograms } from './servers/missing-programs.ts';
import { namedServers } from './servers/server-variables.ts';
import { skipLoudly } from './servers/skip-loudly.ts';

/** Finds or starts the servers that the cluster tests share, and returns what ends them. */
export async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const named = namedServers(process.env);
  if (named) {
    project.provide('servers', named);
    return undefined;
  }

  const missing = missingPrograms();
  if (missing.length > 0) {
    skipLoudly(
      'The tests on Kafka, Redis and Elasticsearch',
      `Install ${missing.join(', ')} (on Debian: apt-get install default-jre-headless maven redis-server), or ` +
        'name running servers in FENCELINE_KAFKA_BROKERS, FENCELINE_REDIS_URL and FENCELINE_ELASTICSEARCH_URL.',
    );
    return undefined;
  }

  const cluster = await startCluster();
  project.provide('servers', cluster.variables);
  return cluster.remove;
}
