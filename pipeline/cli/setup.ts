import { Command } from 'commander';
import type { OptionValues } from '../app/given-options.ts';
import { CLUSTER_OPTIONS } from '../app/options.ts';
import { addSettings } from './setting-options.ts';

export function setupCommand(): Command {
  const command = new Command('setup').description(
    "create a cluster's topics, index templates and dashboards",
  );
  return addSettings(command, CLUSTER_OPTIONS).action(async (values: OptionValues): Promise<void> => {
    const { cluster } = (await import('../app/read-settings.ts')).readSettings(values);
    if (cluster) return (await import('../app/set-up.ts')).setUp(cluster, console.log);
    console.log(
      'The embedded runtime needs no set-up. For a cluster, set FENCELINE_KAFKA_BROKERS, FENCELINE_REDIS_URL and ' +
        'FENCELINE_ELASTICSEARCH_URL.',
    );
  });
}
