import type { Context } from './context.ts';
import { STAGES, type Stage } from './stages.ts';

/** Stages to wait for, in the order of the chain. A barrier is passed once each has finished what it was given. */
export type Barrier = readonly Stage[];

/** Each is named for what holds once it is passed, of everything that was accepted before the wait began. */
export const BARRIERS = {
  fencesTakenIn: [STAGES.fenceIntake],
  telemetryTakenIn: [STAGES.ingest],
  positionsJudged: [STAGES.ingest, STAGES.geofence],
  /** It leaves out `ingest`, so a stage that `ingest` waits for can wait for this. */
  positionsInLogJudged: [STAGES.geofence],
  historyWritten: [STAGES.geofence, STAGES.archive, STAGES.archiveAlerts],
  /** It also waits for the users' own topic, and for late positions to be taken up. */
  historyComplete: [STAGES.ingest, STAGES.geofence, STAGES.archive, STAGES.repair, STAGES.archiveAlerts],
  alertsWritten: [STAGES.archiveAlerts],
  /** An erasure also passes through `around`, which takes the vehicle out of other vehicles' alerts. */
  erasuresDone: [STAGES.geofence, STAGES.around, STAGES.archive, STAGES.archiveAlerts],
  rejectionsWritten: [STAGES.archiveRejected],
} as const satisfies Record<string, Barrier>;

/** Tells whether the barrier was passed within `waitMs`. */
export async function awaitBarrier(
  { runtime, settings }: Context,
  barrier: Barrier,
  waitMs: number,
): Promise<boolean> {
  const deadlineMs = Date.now() + waitMs;
  for (const { name, source, clusterOnly } of barrier) {
    if (clusterOnly && !settings.cluster) continue;
    if ((await runtime.log.lag(name, source, Math.max(0, deadlineMs - Date.now()))) > 0) return false;
  }
  return true;
}
