import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { every } from '../concurrency/every.ts';
import { RETRY_FOR_MS } from '../notify/backoff.ts';
import { Channels, isCapped } from '../notify/channels.ts';
import { spendOne } from '../notify/deliveries.ts';
import type { Message } from '../notify/message.ts';
import { scanAll, transact } from '../notify/rows.ts';
import type { Outcome } from '../notify/sender.ts';
import type { Job } from '../ports/jobs.ts';
import type { Stop } from '../ports/log.ts';
import { afterRecovery } from '../stream/after-recovery.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import { nextMailMs } from './calendar.ts';
import { reportMail } from './report-mail.ts';
import { enqueueReports, REPORT_QUEUE, SCHEDULES, type StoredSchedule } from './schedules.ts';

const REPORTS_AT_ONCE = 2;
const RETRY_MS = 5 * 60_000;
const HISTORY_WAIT_MS = 2000;
const HISTORY_RETRY_MS = 10_000;
/** A job is missing if a process died just after it saved the schedule, or if Redis lost it. */
const SWEEP_INTERVAL_MS = 15 * 60_000;

/** Mails each report when it is due. Those that fell due during an outage go one after another. */
export async function startReporting(context: Context): Promise<Stop> {
  const {
    runtime: { store, jobs },
    settings,
    logger,
    metrics,
  } = context;
  const channels = new Channels(settings.delivery, logger, metrics);
  const stopWorking = await jobs.work(REPORT_QUEUE, REPORTS_AT_ONCE, (job) =>
    mailReport(context, channels, job),
  );
  async function sweep(): Promise<void> {
    for await (const rows of scanAll(store, SCHEDULES, { prefix: '' }))
      await enqueueReports(
        jobs,
        rows.map(({ value }) => JSON.parse(value)),
      );
  }
  const stopSweeping = every(SWEEP_INTERVAL_MS, sweep, logger);
  const stopRequeueing = afterRecovery(context, 0, sweep);
  return async () => {
    await Promise.all([stopWorking(), stopSweeping(), stopRequeueing()]);
    await channels.close();
  };
}

/** Resolves to the time at which to try again, if there is more to do. */
async function mailReport(context: Context, channels: Channels, job: Job): Promise<number | undefined> {
  const { store, history, jobs } = context.runtime;
  const { key, nextAt } = JSON.parse(job.payload);
  /** Gives the schedule as it then is, or undefined if it has been deleted or moved to another time. */
  const update = (
    change: (schedule: StoredSchedule) => Partial<StoredSchedule>,
  ): Promise<StoredSchedule | undefined> =>
    transact(store, async () => {
      const [expected] = await store.get(SCHEDULES, [key]);
      const before: StoredSchedule | undefined = expected && JSON.parse(expected);
      if (!before || before.nextAt !== nextAt) return { changes: [], result: undefined };
      const result = { ...before, ...change(before) };
      const value = JSON.stringify(result);
      return { changes: value === expected ? [] : [{ table: SCHEDULES, key, value, expected }], result };
    });

  const schedule = await update(() => ({}));
  if (!schedule) return undefined;
  // A report that was made during a backlog would be short.
  if (!(await awaitBarrier(context, BARRIERS.historyComplete, HISTORY_WAIT_MS)))
    return Date.now() + HISTORY_RETRY_MS;
  await history.refresh();
  const mail = await reportMail(context, schedule);
  let mustRetry = false;
  if (!schedule.finished) await update(() => ({ problem: undefined }));
  for (const email of schedule.email.filter((one) => !schedule.finished?.includes(one))) {
    const { outcome, reason } = await send(context, channels, schedule, email, mail);
    const isOver = outcome !== 'failed' || Date.now() > Date.parse(nextAt) + RETRY_FOR_MS;
    mustRetry ||= !isOver;
    const saved = await update(({ finished = [], problem }) => ({
      finished: isOver ? [...finished, email] : finished,
      ...(outcome === 'delivered'
        ? {
            lastSentAt: new Date().toISOString(),
            problem: problem?.startsWith(`${email}: `) ? undefined : problem,
          }
        : { problem: `${email}: ${reason}` }),
    }));
    if (!saved) return undefined;
  }
  if (mustRetry) return Date.now() + RETRY_MS;
  const moved = await update((now) => ({
    nextAt: new Date(nextMailMs(now, Date.parse(nextAt))).toISOString(),
    finished: undefined,
  }));
  if (moved) await enqueueReports(jobs, [moved]);
  return undefined;
}

async function send(
  context: Context,
  channels: Channels,
  { owner = NO_OWNER }: StoredSchedule,
  email: string,
  mail: Message,
): Promise<Outcome> {
  // Reports have caps of their own, so that they cannot use up those of alerts.
  const allowance = { owner: `report${KEY_SEPARATOR}${owner}`, isUrgent: false };
  try {
    if (isCapped(context.settings.delivery, { email }))
      await transact(context.runtime.store, async () => ({
        changes: await spendOne(context, allowance, { email }),
        result: undefined,
      }));
  } catch (error) {
    if (error instanceof Refusal && error.kind === 'busy')
      return { outcome: 'failed', reason: error.message };
    throw error;
  }
  return channels.send({ email }, mail);
}
