import { cpus, totalmem } from 'node:os';
import { Argument, Command, Option } from 'commander';
import { reportAccuracy } from './accuracy.ts';
import { benchAround } from './around.ts';
import { benchCluster, benchClusterLatency, benchClusterSearch, benchScaleOut } from './cluster.ts';
import { ClusterDeployment } from './cluster-deployment.ts';
import { benchDispatch } from './dispatch.ts';
import { benchEdits } from './edits.ts';
import { benchFiles } from './files.ts';
import { benchFormats } from './formats.ts';
import { benchHistory } from './history.ts';
import { benchClusterIsolation, benchIsolation } from './isolation.ts';
import { benchLatency } from './latency.ts';
import { benchMemory, benchMillionTethers } from './million.ts';
import { benchNearest } from './nearest.ts';
import { benchReplay } from './replay.ts';
import { benchClusterReports, benchReports } from './reports.ts';
import { benchRoutes } from './routes.ts';
import type { BenchSetup } from './setup.ts';
import { benchShapes } from './shapes.ts';
import { benchGtfsRealtime, benchMqtt } from './sources.ts';
import { benchSingleRequests, benchThroughput } from './throughput.ts';
import { benchDrivingReport, reportTripAccuracy } from './trips.ts';

const BENCHMARKS: Record<string, (setup: BenchSetup) => Promise<void>> = {
  throughput: benchThroughput,
  single: benchSingleRequests,
  mqtt: benchMqtt,
  'gtfs-realtime': benchGtfsRealtime,
  latency: benchLatency,
  edits: benchEdits,
  replay: benchReplay,
  files: benchFiles,
  memory: benchMemory,
  million: benchMillionTethers,
  nearest: benchNearest,
  around: benchAround,
  history: benchHistory,
  dispatch: benchDispatch,
  shapes: benchShapes,
  routes: benchRoutes,
  reports: benchReports,
  isolation: benchIsolation,
  accuracy: async () => console.log(await reportAccuracy()),
  trips: reportTripAccuracy,
  driving: benchDrivingReport,
  cluster: benchCluster,
  'cluster-latency': benchClusterLatency,
  'cluster-search': benchClusterSearch,
  'cluster-formats': benchFormats,
  'cluster-reports': benchClusterReports,
  'cluster-isolation': benchClusterIsolation,
  'scale-out': benchScaleOut,
};

await new Command('npm run bench --')
  .description('Measures Fenceline, beside Tile38 if its binary is named. Run nothing else meanwhile.')
  .addArgument(
    new Argument('[names...]', 'what to measure')
      .choices(['all', ...Object.keys(BENCHMARKS)])
      .default(['throughput']),
  )
  .addOption(new Option('--tile38 <file>', 'a tile38-server binary').env('TILE38_SERVER'))
  .option('--polygons <files...>', 'GeoJSON polygons in New York, gzipped or not', [])
  .option('--scale <factor>', 'multiplies the number of positions', Number, 1)
  .option('--runs <count>', 'how often the rates are measured, in turn with those of Tile38', Number, 5)
  .option('--chart <file>', 'where to draw the throughput beside that of Tile38, as SVG')
  .action(async (names: string[], setup: BenchSetup): Promise<void> => {
    const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
    console.log(`${machine}, Node ${process.version}`);
    for (const name of names.includes('all') ? Object.keys(BENCHMARKS) : names) {
      console.log(`\n${name}`);
      const needsCluster = name.startsWith('cluster') || name === 'scale-out';
      if (!needsCluster || ClusterDeployment.isPossible()) await BENCHMARKS[name](setup);
    }
  })
  .parseAsync();
