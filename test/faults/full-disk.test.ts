import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startServer } from '../harness.ts';
import { findProgram } from '../servers/programs.ts';
import { expectSame, storedOn, undisturbedRun } from './fault-run.ts';
import { driveTrucks, truckFences } from './trucks.ts';

const ROOM_BYTES = 2 * 2 ** 20;
const MAX_BATCHES = 2000;

/** A small file system where we may mount one, or else a limit on the size of the process's files. */
function smallDisk(mayMount: boolean) {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-disk-'));
  const mount = (options: string) =>
    spawnSync('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', folder]).status;
  const isMounted = mayMount && mount('size=256m') === 0;
  onTestFinished(() => {
    if (isMounted) execFileSync('umount', [folder]);
    rmSync(folder, { recursive: true });
  });
  return {
    folder,
    isMounted,
    resize(server, bytes: number) {
      if (isMounted) expect(mount(`remount,size=${bytes}`)).toBe(0);
      else execFileSync('prlimit', ['--pid', String(server.pid), `--fsize=${bytes}:`]);
    },
  };
}

test.skipIf(!findProgram('prlimit')).for([
  ['a full disk', true, false],
  ['a full disk and a crash', true, true],
  ['a limit on file size', false, false],
])(
  '%s: writes get 503 until there is room, and nothing acknowledged is lost',
  async ([, mayMount, crashes]) => {
    const disk = smallDisk(mayMount);
    const server = await startServer({ FENCELINE_DATA: join(disk.folder, 'data') });
    onTestFinished(() => server.kill());
    await server.post('/v1/fences', truckFences());
    disk.resize(server, ROOM_BYTES);

    const nextPositions = driveTrucks();
    const batches = [];
    let answer = { status: 202 };
    while (answer.status === 202 && batches.length < MAX_BATCHES) {
      batches.push(nextPositions());
      answer = await server.request('POST', '/v1/positions', batches.at(-1));
    }
    expect(answer).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining('Free some space') },
    });
    expect(answer.headers.get('retry-after')).toBe('1');
    expect((await server.all('/v1/fences')).length).toBe(truckFences().length);

    if (crashes) await server.kill();
    disk.resize(server, 256 * 2 ** 20);
    if (crashes) await server.start();
    await eventually(() => server.post('/v1/positions', batches.at(-1)));
    await eventually(() => server.get('/readyz'));
    const expected = await undisturbedRun(batches);
    for (const signal of ['SIGKILL', 'SIGTERM']) {
      const stored = await storedOn(server);
      for (const name of ['positions', 'alerts', 'visits']) expectSame(name, stored[name], expected[name]);
      await server.restart(signal);
    }
  },
);
