import { Refusal } from '../../schemas/refusal.ts';
import type { DrivingQuery } from '../../schemas/trip.ts';
import type { Access } from '../access/access.ts';
import { timeOnSiteCsv } from '../history/time-on-site.ts';
import { type Message, plain } from '../notify/message.ts';
import { hashedKey } from '../notify/rows.ts';
import type { Context } from '../stream/context.ts';
import { drivingCsv } from '../trips/driving-report.ts';
import { periodOf } from './calendar.ts';
import type { StoredSchedule } from './schedules.ts';

/** Encoding adds a third, and many mail servers refuse more than 10 MB. */
const MAX_ATTACHMENT_BYTES = 7_000_000;
const TITLES = { driving: 'Driving report', 'time-on-site': 'Time on site' };

/** The mail that is due at the schedule's `nextAt`. If the report cannot be attached, the mail says why. */
export async function reportMail(context: Context, schedule: StoredSchedule): Promise<Message> {
  const { id, owner = '', report, name, nextAt, timeZone } = schedule;
  const period = periodOf(schedule, Date.parse(nextAt));
  const subject = `${plain(name ?? '') || TITLES[report]}, ${period.name}`;
  const mail = { id: `report-${hashedKey(owner, id, nextAt)}`, subject, data: { type: 'report' } };
  try {
    const { csv, since } = await csvOf(context, schedule, period);
    if (Buffer.byteLength(csv) > MAX_ATTACHMENT_BYTES)
      throw new Refusal('too-large', 'It is too large for a mail: narrow its query, or group by less.');
    const lines = [`The report for ${period.name} (${timeZone}) is attached.`];
    if (since)
      lines.push(`One of its fences has been checked only since ${since}, so earlier visits are missing.`);
    // Excel reads a file as UTF-8 only if it starts with this mark.
    const attachment = { filename: `${report} ${period.name}.csv`, content: `\ufeff${csv}` };
    return { ...mail, text: lines.join('\n'), attachment };
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind === 'unavailable' || error.kind === 'busy') throw error;
    return { ...mail, text: `The report for ${period.name} could not be made. ${error.message}` };
  }
}

async function csvOf(
  context: Context,
  { owner, report, query, timeZone }: StoredSchedule,
  { from, to }: { from: string; to: string },
): Promise<{ csv: string; since?: string }> {
  const access: Access = { role: owner === undefined ? 'admin' : 'viewer', owner };
  const whole = { ...query, from, to, timeZone };
  if (report === 'time-on-site') return timeOnSiteCsv(context, access, whole);
  return { csv: await drivingCsv(context, access, whole as DrivingQuery) };
}
