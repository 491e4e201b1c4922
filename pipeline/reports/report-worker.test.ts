import { parse } from 'csv-parse/sync';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { startSmtpReceiver } from '../../test/receivers/smtp.ts';
import { nextMailMs, periodOf } from './calendar.ts';

const HOUR_SECONDS = 3600;
const DAILY = { report: 'driving', every: 'day', email: ['ops@example.com'], timeZone: 'Europe/Zurich' };

/** On Monday 4 May at noon in Zurich. Each van has driven 11 km to the yard that morning. */
async function startFleet() {
  const smtp = await startSmtpReceiver();
  onTestFinished(smtp.stop);
  const driver = await startDriver({
    options: { smtpUrl: smtp.settings.smtpUrl, mailFrom: smtp.settings.from },
  });
  vi.setSystemTime(Date.parse('2026-05-04T05:00Z'));
  await driver.put('/v1/fences/yard', {
    name: 'Yard',
    geometry: { type: 'Point', coordinates: [9.2, 47.2] },
    radiusMeters: 300,
  });
  vi.setSystemTime(Date.parse('2026-05-04T10:00Z'));
  for (const owner of ['acme', 'other']) {
    await driver.put(`/v1/vehicles/${owner}-van`, { owner, name: `Zürich ${owner}` });
    const track = Array.from({ length: 61 }, (_, minute) => ({
      vehicleId: `${owner}-van`,
      timestamp: Date.parse('2026-05-04T06:00Z') + minute * 60_000,
      latitude: 47.1 + Math.min(Math.max(minute - 20, 0), 20) / 200,
      longitude: 9.2,
    }));
    await driver.post('/v1/positions', track);
  }
  const table = (index) => parse(smtp.mails[index].attachments[0].content, { columns: true, bom: true });
  return { driver, smtp, table, acme: await driver.withKey({ role: 'owner', owner: 'acme' }) };
}

it("mails yesterday's driving each morning, of the owner's vehicles alone, until it is deleted", async () => {
  const { driver, smtp, table, acme } = await startFleet();
  expect(await acme.put('/v1/report-schedules/daily', DAILY)).toMatchObject({
    nextAt: '2026-05-05T05:00:00.000Z',
  });
  await driver.advance(18 * HOUR_SECONDS);
  expect(smtp.mails).toHaveLength(0);
  await driver.advance(HOUR_SECONDS);
  expect(smtp.mails).toMatchObject([
    { subject: 'Driving report, 2026-05-04', recipients: ['ops@example.com'] },
  ]);
  expect(table(0)).toMatchObject([{ vehicleName: 'Zürich acme', day: '2026-05-04', trips: '1' }]);
  expect(Number(table(0)[0].distanceMeters)).toBeCloseTo(11_117, -2);

  await driver.advance(48 * HOUR_SECONDS);
  expect(smtp.mails.map(({ subject }) => subject.slice(-2))).toEqual(['04', '05', '06']);
  const other = await driver.withKey({ role: 'owner', owner: 'other' });
  expect(await other.all('/v1/report-schedules')).toEqual([]);
  expect((await other.request('DELETE', '/v1/report-schedules/daily')).status).toBe(404);
  await acme.delete('/v1/report-schedules/daily');
  await driver.advance(48 * HOUR_SECONDS);
  expect(smtp.mails).toHaveLength(3);
});

it('tries a recipient again without mailing the others twice, and shows the problem meanwhile', async () => {
  const { driver, smtp, table } = await startFleet();
  const weekly = { ...DAILY, report: 'time-on-site', every: 'week', name: 'Yard\r\nBcc: x@example.com' };
  await driver.put('/v1/report-schedules/weekly', { ...weekly, email: ['a@example.com', 'b@example.com'] });
  smtp.refusals.push(451);
  await driver.advance(163 * HOUR_SECONDS);
  expect((await driver.get('/v1/report-schedules/weekly')).problem).toContain('a@example.com: ');
  await driver.advance(300);
  expect(smtp.mails.map(({ recipients }) => recipients)).toEqual([['b@example.com'], ['a@example.com']]);
  expect(smtp.mails[0].subject).toBe('Yard Bcc: x@example.com, 2026-05-04 to 2026-05-10');
  expect(table(0).map(({ vehicleId, fenceName }) => [vehicleId, fenceName])).toEqual([
    ['acme-van', 'Yard'],
    ['other-van', 'Yard'],
  ]);
  const after = await driver.get('/v1/report-schedules/weekly');
  expect([after.nextAt, after.problem]).toEqual(['2026-05-18T05:00:00.000Z', undefined]);
});

it.each([
  [{ at: '7 am' }, 'at'],
  [{ email: ['ops'] }, 'email[0]'],
  [{ weekday: 'friday' }, 'weekday'],
  [{ timeZone: 'Zurich' }, 'timeZone'],
  [{ query: { fenceId: 'yard' } }, 'fenceId'],
])('refuses %j', async (fields, cause) => {
  const driver = await startDriver({ workers: [] });
  const { status, body } = await driver.request('PUT', '/v1/report-schedules/x', { ...DAILY, ...fields });
  expect([status, body.detail]).toEqual([400, expect.stringContaining(cause)]);
});

it.each([
  ['2026-03-28T12:00Z', '2026-03-29T01:30:00.000Z', '2026-03-30T00:30:00.000Z', 23],
  ['2026-10-24T12:00Z', '2026-10-25T00:30:00.000Z', '2026-10-26T01:30:00.000Z', 25],
])('sends one mail on the day that the clocks change, after %s', (now, first, second, hours) => {
  const calendar = { every: 'day', at: '02:30', timeZone: 'Europe/Zurich' };
  const firstMs = nextMailMs(calendar, Date.parse(now));
  expect([firstMs, nextMailMs(calendar, firstMs)].map((timeMs) => new Date(timeMs).toISOString())).toEqual([
    first,
    second,
  ]);
  const { from, to } = periodOf(calendar, Date.parse(second));
  expect((Date.parse(to) - Date.parse(from)) / 3_600_000).toBe(hours);
});
