import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from './seed.ts';

/** `npm run test:faults` sets it. */
export const IS_LONG_FORM = process.env.FAULT_KILLS !== undefined;
export const KILL_COUNT = Number(process.env.FAULT_KILLS ?? 5);

const DURING_START_SHARE = 0.25;
const MAX_START_PAUSE_MS = 1500;

/** SIGKILLs one of the processes, again and again, and starts it anew. Some die while they are still starting. */
export async function killAtRandom(processes, maxPauseMs: number, afterKill = async (_count: number) => {}) {
  const random = seeded('kills');
  for (let count = 0; count < KILL_COUNT; ) {
    await sleep(random.between(0, maxPauseMs));
    const victim = random.pick(processes);
    await victim.kill();
    await afterKill(++count);
    if (count < KILL_COUNT && random.chance(DURING_START_SHARE)) {
      const starting = victim.start().catch(() => {});
      await sleep(random.between(0, MAX_START_PAUSE_MS));
      await Promise.all([victim.kill(), starting]);
      await afterKill(++count);
    }
    await victim.start();
  }
}

/** Stops the process dead for as long as `meanwhile` takes, as a long pause or a suspended machine would. */
export async function whileFrozen(server, meanwhile: () => Promise<unknown>) {
  process.kill(server.pid, 'SIGSTOP');
  try {
    await meanwhile();
  } finally {
    process.kill(server.pid, 'SIGCONT');
  }
}
