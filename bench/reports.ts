import type { TimeOnSite } from '../schemas/report.ts';
import { ClusterDeployment } from './cluster-deployment.ts';
import { Fenceline, positionLanes, type Variables } from './fenceline.ts';
import { type BenchSetup, report, whole } from './setup.ts';
import { timeReport } from './time-report.ts';
import { benchDrivingReport } from './trips.ts';
import { circleWorkload } from './workloads.ts';

/** Time on site over five million positions among 100,000 circles. */
export async function benchReports(setup: BenchSetup, cluster?: Variables): Promise<void> {
  await Fenceline.use(async (server) => {
    const { positions, toMs } = await loadCircles(server, setup);
    await timeReport(server, 'time-on-site?groupBy=vehicle', toMs);
    await timeReport(server, 'time-on-site?groupBy=day', toMs);
    const rows = await timeReport<TimeOnSite>(server, 'time-on-site?groupBy=fence', toMs);
    const visits = rows.reduce((sum, row) => sum + row.visits, 0);
    report('Over', `${whole(positions)} positions`, `${whole(visits)} visits`);
  }, cluster);
}

export async function benchClusterReports(setup: BenchSetup): Promise<void> {
  for (const bench of [benchReports, benchDrivingReport])
    await ClusterDeployment.use(({ variables }) => bench(setup, variables));
}

/** It keeps no fix. Collecting garbage among millions of them would count in the time to read a large answer. */
async function loadCircles(
  server: Fenceline,
  setup: BenchSetup,
): Promise<{ positions: number; toMs: number }> {
  const { fences, fixes } = circleWorkload({ ...setup, scale: 5 * setup.scale });
  await server.addFences(fences);
  await server.ingest(positionLanes(fixes));
  return { positions: fixes.length, toMs: fixes[fixes.length - 1].timeMs + 1 };
}
