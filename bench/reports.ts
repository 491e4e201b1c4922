import type { Page } from '../schemas/query.ts';
import { ClusterDeployment } from './cluster-deployment.ts';
import { Fenceline, positionLanes, type Variables } from './fenceline.ts';
import { type BenchSetup, percentile, report, timeMs, whole } from './setup.ts';
import { circleWorkload } from './workloads.ts';

const REPORTS = [
  'time-on-site?groupBy=vehicle',
  'time-on-site?groupBy=day',
  'time-on-site?groupBy=fence',
  'driving',
];
const REPEATS = 3;

/** The reports over five million positions among 100,000 circles. */
export async function benchReports(setup: BenchSetup, cluster?: Variables): Promise<void> {
  const { fences, fixes } = circleWorkload({ ...setup, scale: 5 * setup.scale });
  const lanes = positionLanes(fixes);
  await Fenceline.use(async (server) => {
    await server.addFences(fences);
    await server.ingest(lanes);
    const read = (path: string): Promise<Page<{ visits: number }>> => server.get(`/v1/reports/${path}`);
    const visits = (await read('time-on-site?groupBy=fence')).items.reduce((sum, row) => sum + row.visits, 0);
    report(`${whole(fixes.length)} positions, ${whole(visits)} visits`, 'Median', 'Rows');
    for (const path of REPORTS) {
      const timesMs: number[] = [];
      for (let repeat = 0; repeat < REPEATS; repeat++) timesMs.push(await timeMs(() => read(path)));
      report(`\`${path}\``, `${whole(percentile(timesMs, 0.5))} ms`, whole((await read(path)).items.length));
    }
  }, cluster);
}

export function benchClusterReports(setup: BenchSetup): Promise<void> {
  return ClusterDeployment.use(({ variables }) => benchReports(setup, variables));
}
