import { Command } from 'commander';
import type { OptionValues } from '../app/given-options.ts';
import { CLUSTER_OPTIONS, DELIVERY_OPTIONS, SERVER_OPTIONS } from '../app/options.ts';
import type { Stop } from '../ports/log.ts';
import type { Topology } from '../stream/topology.ts';
import { addSettings } from './setting-options.ts';

export type LoadTopologies = () => Promise<readonly Topology[]>;

const MAX_STOP_MS = 25_000;

export function serveCommand(loadTopologies: LoadTopologies): Command {
  const command = new Command('serve').description('run the server and the workers');
  addSettings(command, SERVER_OPTIONS);
  addSettings(command, DELIVERY_OPTIONS, 'Notifications:');
  addSettings(
    command,
    CLUSTER_OPTIONS,
    'Cluster (the addresses of Kafka, Redis and Elasticsearch select it):',
  );
  return command.action(async (values: OptionValues): Promise<void> => {
    const settings = (await import('../app/read-settings.ts')).readSettings(values);
    const { startServer } = await import('../app/start-server.ts');
    const { url, newAdminKey, stop } = await startServer(settings, await loadTopologies());
    stopOnSignal(stop);
    if (newAdminKey) console.log(`Admin key (shown only this once): ${newAdminKey}`);
    const where = settings.cluster
      ? `cluster, ${settings.roles.join(', ')}`
      : `data in ${settings.dataDirectory}`;
    console.log(`Fenceline is ${url ? `listening on ${url}` : 'running'} (${where})`);
  });
}

/** A stop can hang when a server that we depend on is down. It is then cut short, which loses no data. */
function stopOnSignal(stop: Stop): void {
  let isStopping = false;
  const onSignal = async (): Promise<void> => {
    // Under npm, Ctrl-C arrives twice: once from the terminal, and once forwarded by npm.
    if (isStopping) return;
    isStopping = true;
    setTimeout(() => {
      console.error('fenceline: stopping took too long. The next start takes up what is left.');
      process.exit(1);
    }, MAX_STOP_MS);
    await stop();
    process.exit(0);
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
}
