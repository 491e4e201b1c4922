import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FENCELINE, profilerFlags } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, whole } from './setup.ts';
import { inParts } from './sockets.ts';
import { polygonWorkload } from './workloads.ts';

/** The whole command, from its start to its last alert written to a file. */
export async function benchReplay(setup: BenchSetup): Promise<void> {
  const { name, fences, fixes } = polygonWorkload({ ...setup, scale: 5 * setup.scale });
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-bench-'));
  const [fenceFile, positionFile, alertFile] = ['fences.json', 'day.csv', 'alerts.ndjson'].map((file) =>
    join(folder, file),
  );
  writeFileSync(fenceFile, JSON.stringify(fences));
  writeFileSync(positionFile, 'vehicle_id,timestamp,latitude,longitude\n');
  for (const part of inParts(fixes, 100_000)) {
    const rows = part.map(
      (fix) => `v${fix.vehicle},${new Date(fix.timeMs).toISOString()},${fix.latitude},${fix.longitude}\n`,
    );
    appendFileSync(positionFile, rows.join(''));
  }
  try {
    const args = [
      ...profilerFlags(),
      FENCELINE,
      'replay',
      '--fences',
      fenceFile,
      '--positions',
      positionFile,
    ];
    const elapsedMs = await timeMs(async () => {
      const [code] = await once(
        spawn(process.execPath, args, { stdio: ['ignore', openSync(alertFile, 'w'), 'inherit'] }),
        'exit',
      );
      if (code !== 0) throw new Error('The replay failed');
    });
    report(
      `Replay of ${whole(fixes.length)} positions from CSV, ${name}`,
      `${whole(perSecond(fixes.length, elapsedMs))} positions/s`,
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}
