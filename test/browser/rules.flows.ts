import { expect, it } from 'vitest';
import { circleAt, HOME, ownerWithVan, press, row, see } from './browser.ts';
import { field, unfold } from './forms.ts';

export function ruleFlows(server, openMap) {
  async function startFence(owner: string, kind: string) {
    const { client } = await ownerWithVan(server(), owner);
    const page = await openMap(client);
    await page.goto(`${client.url}/#/fences/fence-kinds`);
    await row(page.getByRole('region', { name: 'New fence' }), kind).click();
    await field(page, 'Name').fill('Rules');
    return { client, page };
  }

  it('sets every rule, a schedule, conditions and a webhook secret on a fence that is everywhere', async () => {
    const { client, page } = await startFence('ruling', 'Everywhere');
    const limits = {
      'Longest stay (s)': 1,
      'Speed limit (km/h)': 2,
      'Longest silence (s)': 3000,
      'Longest idling (s)': 4,
    };
    for (const [label, value] of Object.entries(limits)) await field(page, label).fill(String(value));
    await page.getByLabel('Report driving').check();
    await page.getByLabel("Report a tracker's alarms").check();
    await unfold(page, 'Which vehicles');
    for (const [attribute, test, value] of [
      ['battery', '<', '20'],
      ['battery', '≥', '5'],
      ['route', 'is one of', '7, 9'],
    ]) {
      await press(page, 'Add a condition');
      await field(page, 'Attribute').last().fill(attribute);
      await field(page, 'Test').last().selectOption({ label: test });
      await field(page, 'Value').last().fill(value);
    }
    await unfold(page, 'Schedule');
    await press(page, 'Add hours');
    await field(page, 'Sun').uncheck();
    await field(page, 'From').fill('21:30');
    await field(page, 'Time zone of these hours').fill('Europe/Vienna');
    await field(page, 'Starts').fill('2090-01-01T10:00');
    await press(page, 'Webhook');
    await field(page, 'Webhook URL').fill(`${client.url}/hook`);
    await unfold(page, 'Secret and options');
    await press(page, 'Make a secret');
    await field(page, 'Alarm').check();
    const secret = await field(page, 'Secret').inputValue();
    const sent = page.waitForRequest((request) => request.method() === 'POST');
    await press(page, 'Save fence');
    await see(page, 'It has not started');
    expect(secret).toMatch(/^whsec_.{44}$/);
    expect((await sent).postDataJSON().notify[0].secret).toBe(secret);
    const days = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
    expect(await client.all('/v1/fences')).toMatchObject([
      {
        ...{ everywhere: true, dwellSeconds: 1, speedLimitKmh: 2, silentSeconds: 3000, idleSeconds: 4 },
        ...{ movement: true, alarms: true, startsAt: '2090-01-01T10:00:00.000Z' },
        where: { battery: { lt: 20, gte: 5 }, route: { in: ['7', '9'] } },
        schedule: { timeZone: 'Europe/Vienna', windows: [{ days, from: '21:30', to: '06:00' }] },
        notify: [{ types: ['alarm'] }],
      },
    ]);
  });

  it('leads to an error in a folded field, in its own words, and keeps the form through a blip, Escape and a tab', async () => {
    const { client, page } = await startFence('erring', 'Around vehicles');
    await field(page, 'And with those tagged').fill('truck');
    const stay = field(page, 'Longest stay (s)');
    for (const refused of ['-1', '0']) {
      // The browser refuses the first, and the server the second.
      if (!(await stay.isVisible())) await unfold(page, 'Alerts and limits');
      await stay.fill(refused);
      await unfold(page, 'Alerts and limits');
      await press(page, 'Save fence');
      await page.locator('[name=dwellSeconds]:focus').waitFor();
    }
    await see(page, /^“Longest stay \(s\)” must be/);
    await stay.fill('60');

    await page.context().setOffline(true);
    await press(page, 'Save fence');
    await see(page, 'The server cannot be reached');
    await page.context().setOffline(false);
    await page.keyboard.press('Escape');
    await press(page, 'Keep editing');
    await press(page, 'Vehicles');
    await press(page, 'Keep editing');
    await press(page, 'Save fence');
    await see(page, 'Saved Rules.');
    expect(await client.all('/v1/fences')).toMatchObject([
      { around: { tags: ['truck'] }, radiusMeters: 100, dwellSeconds: 60 },
    ]);
  });

  it('changes one condition and one time, and leaves all else exactly as it was', async () => {
    const { client } = await ownerWithVan(server(), 'keeping');
    const where = { route: 7, open: true, driver: { in: ['Smith, J', 3] }, battery: { lt: 20 } };
    const windows = [{ days: ['sun', 'mon'], from: '18:00', to: '24:00' }];
    const { warnings: _warnings, ...before } = await client.put('/v1/fences/full', {
      ...circleAt(HOME, 50),
      ...{
        where,
        crossings: true,
        movement: false,
        endsAt: '2090-01-01T10:00:30.500Z',
        properties: { a: 1 },
      },
      schedule: { timeZone: 'Asia/Kolkata', windows },
      notify: [{ sms: '+15125550100', types: [], cooldownSeconds: 0.5, timeZone: 'Asia/Tokyo' }],
    });
    const page = await openMap(client);
    await page.goto(`${client.url}/#/fences/edit?id=full&owner=keeping`);
    await unfold(page, 'Which vehicles');
    await field(page, 'Value').last().fill('15');
    await unfold(page, 'Schedule');
    await field(page, 'From').fill('19:00');
    await press(page, 'Save fence');
    await see(page, 'Saved full.');
    expect(await client.get('/v1/fences/full')).toEqual({
      ...before,
      where: { ...where, battery: { lt: 15 } },
      schedule: { timeZone: 'Asia/Kolkata', windows: [{ ...windows[0], from: '19:00' }] },
    });
  });
}
