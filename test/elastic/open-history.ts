import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Connection } from '../../pipeline/runtime/cluster/elastic/connection.ts';
import { ElasticHistory } from '../../pipeline/runtime/cluster/elastic/elastic-history.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { clusterEnvironment } from '../servers/cluster-environment.ts';
import { clusterSettings } from './cluster-settings.ts';

/** Settings for the suite's server, under a new prefix. */
export function suiteSettings(changes: Partial<ClusterSettings> = {}): ClusterSettings {
  const { FENCELINE_PREFIX: prefix, FENCELINE_ELASTICSEARCH_URL: elasticsearchUrl } = clusterEnvironment();
  return clusterSettings({ prefix, elasticsearchUrl, ...changes });
}

/** A history for one test, with its log and a plain line to the suite's server. */
export function openHistory(changes: Partial<ClusterSettings> = {}) {
  const settings = suiteSettings(changes);
  const { prefix } = settings;
  const logs: string[] = [];
  const history = new ElasticHistory(settings, pino({}, { write: (line) => logs.push(line) }));
  onTestFinished(async () => {
    await history.close();
    await removeIndices(prefix);
  });
  const documents = async (kind: string) => {
    await history.refresh();
    const { hits } = await ask('GET', `/${prefix}-${kind}/_search?size=1000`);
    return hits.hits.map((hit) => hit._source);
  };
  return { history, prefix, logs, documents };
}

export async function ask(method: string, path: string, body?: object) {
  const connection = new Connection(suiteSettings());
  try {
    return await connection.send((client) => client.transport.request({ method, path, body }));
  } finally {
    await connection.close();
  }
}

export async function indexNames(prefix: string): Promise<string[]> {
  const { indices } = await ask('GET', `/_resolve/index/${prefix}-*?expand_wildcards=all`);
  return indices.map(({ name }) => name.slice(prefix.length + 1)).sort();
}

export async function removeIndices(prefix: string): Promise<void> {
  for (const name of await indexNames(prefix)) await ask('DELETE', `/${prefix}-${name}`);
  await ask('DELETE', `/_index_template/${prefix}-*`).catch((error) => {
    if (error.status !== 404) throw error;
  });
}
