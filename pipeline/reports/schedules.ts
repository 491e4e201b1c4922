import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { Page, PageQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import {
  MAX_SCHEDULES_PER_OWNER,
  type ReportSchedule,
  type ReportScheduleRequest,
} from '../../schemas/report-schedule.ts';
import type { Access } from '../access/access.ts';
import { missingProvider } from '../notify/channels.ts';
import { readDestination } from '../notify/read-destination.ts';
import { transact } from '../notify/rows.ts';
import type { Jobs } from '../ports/jobs.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { checkTimeZone } from '../text/time.ts';
import { show } from '../text/values.ts';
import { type Calendar, nextMailMs } from './calendar.ts';

/** Keyed by owner and id. */
export const SCHEDULES = 'report-schedules';
export const REPORT_QUEUE = 'reports';

export type StoredSchedule = ReportSchedule &
  Calendar & {
    /** The recipients for whom the mail of `nextAt` is over, whether it arrived or was refused. */
    finished?: string[];
  };

export async function saveSchedule(
  { runtime: { store, jobs }, settings }: Context,
  { owner = NO_OWNER }: Access,
  id: string,
  request: ReportScheduleRequest,
): Promise<ReportSchedule & { warnings?: string[] }> {
  const checked = readSchedule(request, settings.timeZone);
  const key = keyOf(owner, id);
  const schedule = await transact(store, async () => {
    const own = await store.scan(SCHEDULES, { prefix: keyOf(owner, ''), limit: MAX_SCHEDULES_PER_OWNER + 1 });
    const expected = own.find((row) => row.key === key)?.value ?? null;
    if (expected === null && own.length >= MAX_SCHEDULES_PER_OWNER)
      throw new Refusal(
        'too-large',
        `An owner may have ${MAX_SCHEDULES_PER_OWNER} report schedules. Delete one.`,
      );
    const { nextAt, lastSentAt, finished }: Partial<StoredSchedule> = JSON.parse(expected ?? '{}');
    // A mail that is overdue still goes, to the recipients as they now are.
    const isOverdue = nextAt !== undefined && Date.parse(nextAt) <= Date.now();
    const next = isOverdue
      ? { nextAt, finished }
      : { nextAt: new Date(nextMailMs(checked, Date.now())).toISOString() };
    const result: StoredSchedule = { id, owner: owner || undefined, ...checked, ...next, lastSentAt };
    return { changes: [{ table: SCHEDULES, key, value: JSON.stringify(result), expected }], result };
  });
  await enqueueReports(jobs, [schedule]);
  const warning = missingProvider(settings.delivery, 'email');
  return { ...showSchedule(schedule), warnings: warning ? [warning] : undefined };
}

export async function listSchedules(
  { runtime }: Context,
  { owner }: Access,
  query: PageQuery,
): Promise<Page<ReportSchedule>> {
  const limit = pageSize(query);
  const [after] = (readCursor(query.cursor, ['string']) ?? []) as string[];
  const prefix = owner === undefined ? '' : keyOf(owner, '');
  const rows = await runtime.store.scan(SCHEDULES, { prefix, after, limit: limit + 1 });
  return toPage(
    rows.map(({ key, value }) => ({ item: showSchedule(JSON.parse(value)), key: [key] })),
    limit,
  );
}

export async function findSchedule(
  { runtime }: Context,
  { owner = NO_OWNER }: Access,
  id: string,
): Promise<ReportSchedule> {
  const [text] = await runtime.store.get(SCHEDULES, [keyOf(owner, id)]);
  if (text === undefined) throw new Refusal('not-found', `There is no report schedule ${show(id)}.`, 'id');
  return showSchedule(JSON.parse(text));
}

export async function deleteSchedule(context: Context, access: Access, id: string): Promise<void> {
  const { owner = NO_OWNER } = await findSchedule(context, access, id);
  await context.runtime.store.write([{ table: SCHEDULES, key: keyOf(owner, id), value: null }]);
}

/** Gives each schedule a job for its next mail, unless it has one. A job only points at its schedule. */
export function enqueueReports(jobs: Jobs, schedules: readonly StoredSchedule[]): Promise<void> {
  return jobs.schedule(
    REPORT_QUEUE,
    schedules.map(({ owner = NO_OWNER, id, nextAt }) => ({
      id: keyOf(owner, id) + KEY_SEPARATOR + nextAt,
      dueAtMs: Date.parse(nextAt),
      payload: JSON.stringify({ key: keyOf(owner, id), nextAt }),
    })),
  );
}

function readSchedule(
  request: ReportScheduleRequest,
  serverTimeZone: string,
): ReportScheduleRequest & Calendar {
  const { report, every, weekday, at = '07:00', timeZone = serverTimeZone, query = {} } = request;
  checkTimeZone(timeZone, 'timeZone');
  for (const [index, email] of request.email.entries()) readDestination({ email }, `email[${index}]`);
  if (!/^([01]?\d|2[0-3]):[0-5]\d$/.test(at))
    throw new Refusal('invalid', `at must be a time of day such as 07:00 or 18:30, but is ${show(at)}`, 'at');
  if (weekday && every === 'day')
    throw new Refusal('invalid', 'weekday is only for a weekly report.', 'weekday');
  const isAboutFences =
    query.fenceId !== undefined || query.minSeconds !== undefined || query.groupBy?.includes('fence');
  if (report === 'driving' && isAboutFences)
    throw new Refusal(
      'invalid',
      'The driving report takes no fenceId or minSeconds, and is not grouped by fence.',
      'query',
    );
  return { ...request, email: [...new Set(request.email)], at, timeZone };
}

function showSchedule({ finished: _finished, ...schedule }: StoredSchedule): ReportSchedule {
  return schedule;
}

function keyOf(owner: string, id: string): string {
  return owner + KEY_SEPARATOR + id;
}
