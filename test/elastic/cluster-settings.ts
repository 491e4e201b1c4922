import type { ClusterSettings } from '../../schemas/settings.ts';

/** Settings that name no server but those given. */
export function clusterSettings(changes: Partial<ClusterSettings>): ClusterSettings {
  const kafka = { brokers: [], tls: false, partitions: 1, sessionTimeoutMs: 10_000, topicNames: {} };
  return { prefix: 'fenceline', kafka, redisUrl: '', elasticsearchUrl: '', indexPeriod: 'month', ...changes };
}
