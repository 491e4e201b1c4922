import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import { ElasticHistory } from './elastic/elastic-history.ts';
import { topicNames } from './kafka/topic-names.ts';
import { reachServers } from './reach-servers.ts';

/** Enough for servers that were started a moment ago. Unlike `serve`, this command must end. */
const PATIENCE_MS = 20_000;

/** Creates the topics and index templates that are missing, and returns a line for each. Safe to repeat. */
export async function setUpCluster(settings: ClusterSettings, logger: Logger): Promise<string[]> {
  const { brokers, created, warnings, close } = await reachServers(settings, logger, PATIENCE_MS);
  close();
  const topicLines = Object.values(topicNames(settings)).map((topic) => {
    const count = brokers.partitionCount(topic);
    const verb = created.some(({ name }) => name === topic) ? 'Created' : 'Found';
    return `${verb} the topic ${topic}, with ${count} ${count === 1 ? 'partition' : 'partitions'}.`;
  });
  const history = new ElasticHistory(settings, logger);
  try {
    return [...topicLines, ...(await history.setUp()), ...warnings.map((warning) => `Warning: ${warning}`)];
  } finally {
    await history.close();
  }
}
