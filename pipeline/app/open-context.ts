import type { Logger } from 'pino';
import { Registry } from 'prom-client';
import type { Settings } from '../../schemas/settings.ts';
import { Catalogue } from '../fences/catalogue.ts';
import { readEntry } from '../fences/catalogue-records.ts';
import type { Batch, Stop } from '../ports/log.ts';
import type { Runtime } from '../ports/runtime.ts';
import type { Context, StageOutline } from '../stream/context.ts';
import { StageHealth } from '../stream/stage-health.ts';
import { readNeededVersion } from './needed-version.ts';

/** Opens the runtime that the settings select, and resolves once the whole catalogue is in memory. */
export async function openContext(
  settings: Settings,
  stages: readonly StageOutline[],
  logger: Logger,
): Promise<{ context: Context; close: Stop }> {
  const runtime = await openRuntime(settings, logger);
  const catalogue = new Catalogue();
  if (settings.roles.includes('geofence'))
    catalogue.oldestNeededVersion = await readNeededVersion(runtime.store);
  const follower = await runtime.log.follow({
    topic: 'catalogue',
    from: 'start',
    handle({ records }: Batch): void {
      for (const { key, value, offset, timeMs } of records)
        catalogue.apply(readEntry(key ?? '', value), offset, timeMs);
      catalogue.forgetOldReplacements(Date.now());
    },
  });
  await follower.catchUp();
  const syncCatalogue = (): Promise<void> => follower.catchUp();
  const health = new StageHealth(settings.cluster?.kafka.sessionTimeoutMs);
  return {
    context: { runtime, settings, logger, metrics: new Registry(), health, catalogue, syncCatalogue, stages },
    async close(): Promise<void> {
      await follower.stop();
      await runtime.close();
    },
  };
}

/** Each is loaded only if it runs, which saves a newcomer the cluster clients' start-up time and memory. */
async function openRuntime({ cluster, dataDirectory, roles }: Settings, logger: Logger): Promise<Runtime> {
  return cluster
    ? (await import('../runtime/cluster/open-cluster.ts')).openCluster(cluster, logger, roles)
    : (await import('../runtime/embedded/open-embedded.ts')).openEmbedded(dataDirectory, logger);
}
