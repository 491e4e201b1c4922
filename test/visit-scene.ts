import { onTestFinished } from 'vitest';
import { startDriver } from './driver.ts';
import { startWebhookReceiver } from './receivers/webhook.ts';
import { place } from './scenario.ts';

/** The real workers and one van. Times are minutes from a start that lies twelve hours back. */
export async function startScene() {
  const hooks = await startWebhookReceiver();
  onTestFinished(() => hooks.stop());
  const driver = await startDriver({ options: { webhookAllow: hooks.variables.FENCELINE_WEBHOOK_ALLOW } });
  const startMs = Date.now() - 720 * 60_000;
  const minuteOf = (time) => (time === null ? '' : Math.round((Date.parse(time) - startMs) / 60_000));
  const timeAt = (minute) => new Date(startMs + minute * 60_000).toISOString();
  const brief = ({ type, timestamp, late, supersedes, superseded }) =>
    [`${type}@${minuteOf(timestamp)}`, late && 'late', supersedes && 'supersedes', superseded && 'superseded']
      .filter(Boolean)
      .join(' ');
  async function quiet() {
    await driver.advance(4);
    await driver.settle();
    await driver.advance();
  }
  return Object.assign(driver, {
    timeAt,
    quiet,
    notify: [{ webhook: hooks.url }],
    /** Each fix is a minute, the metres from the centre, and any other fields. */
    send: (...fixes) =>
      driver.post(
        '/v1/positions',
        fixes.map(([minute, meters, fields]) => ({
          vehicleId: 'van',
          timestamp: timeAt(minute),
          ...place(meters),
          ...fields,
        })),
      ),
    visits: async (query = '') =>
      (await driver.all(`/v1/visits?${query}`)).map(
        ({ start, end }) => `${minuteOf(start)}-${minuteOf(end)}`,
      ),
    alerts: async (query = '') => (await driver.all(`/v1/alerts?${query}`)).map(brief),
    async sent(channel = 'webhook') {
      const [deliveries, alerts] = [
        await driver.all('/v1/deliveries'),
        await driver.all('/v1/alerts?superseded=true'),
      ];
      return alerts
        .filter(({ id }) => deliveries.some((each) => each.alertId === id && each.channel === channel))
        .map(brief);
    },
    report: (query = '') => driver.get(`/v1/reports/time-on-site?${query}`),
  });
}
