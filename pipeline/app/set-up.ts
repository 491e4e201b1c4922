import type { ClusterSettings } from '../../schemas/settings.ts';
import { setUpCluster } from '../runtime/cluster/set-up.ts';
import { importDashboards } from './import-dashboards.ts';
import { createLogger } from './logger.ts';

/** Creates the topics, templates and dashboards that are missing, and reports each as it is done. */
export async function setUp(settings: ClusterSettings, report: (line: string) => void): Promise<void> {
  for (const line of await setUpCluster(settings, createLogger('warn'))) report(line);
  report(await importDashboards(settings));
}
