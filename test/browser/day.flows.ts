import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { Track } from '../contract/trip-tracks.ts';
import { place } from '../scenario.ts';
import { circleAt, clickMap, POLL, painted, press, row, see } from './browser.ts';
import { linkFlows } from './links.flows.ts';

const DAY_MS = 86_400_000;
const MARCH_4 = Date.UTC(2026, 2, 4, 8);

/** Ten minutes at the centre, 3 km east, 90 minutes there, and 1.5 km back. */
function shift(vehicleId, startMs) {
  return new Track(startMs, vehicleId).park(600).drive(3000).park(5400, {}, 300).drive(-1500).park(600).fixes;
}

export function dayFlows(server, openMap) {
  linkFlows(server, openMap);

  async function ownerWith(owner, names) {
    const ids = names.map((_, index) => `${owner}-${index}`);
    await server().post(
      '/v1/vehicles',
      names.map((name, index) => ({ vehicleId: ids[index], owner, name })),
    );
    const client = await server().withKey({ role: 'owner', owner });
    const send = async (...tracks) => {
      await client.post('/v1/positions', tracks.flat());
      await server().settle();
    };
    return { client, ids, send };
  }
  const figuresOf = (page) =>
    page
      .locator('.figures:visible')
      .innerText()
      .then((all) => all.replace(/\s+/g, ' '));
  const rowsOf = (page, name) => page.getByRole('list', { name, exact: true }).getByRole('listitem');
  const goTo = (page, client, address) => page.goto(`${client.url}/#/${address}`);

  it("shows a vehicle's day as trips and stops, with yesterday's mileage one click away", async () => {
    const { client, ids, send } = await ownerWith('mileage', ['Blue van']);
    await client.post('/v1/fences', { name: 'Depot', ...circleAt(place(0), 150) });
    const todayMs = Math.floor(Date.now() / DAY_MS) * DAY_MS;
    await send(shift(ids[0], todayMs - DAY_MS + 8 * 3_600_000));
    const page = await openMap(client);
    // The page's day must not turn while the test runs.
    await page.clock.setFixedTime(todayMs + DAY_MS / 2);
    await goTo(page, client, `vehicles/vehicle?vehicleId=${ids[0]}`);
    await press(page, 'Yesterday');
    await expect.poll(() => figuresOf(page), POLL).toMatch(/^Distance 4.5 km Trips 2 Driving 7 min 30 s/);
    expect(await rowsOf(page, 'Trips and stops').locator('strong').allTextContents()).toEqual([
      'Stop at Depot',
      'Trip of 3 km',
      expect.stringMatching(/^Stop at 30\.2/),
      'Trip of 1.5 km',
      expect.stringMatching(/^Stop at 30\.2/),
    ]);
    await row(page, 'Trip of 1.5 km').click();
    await expect.poll(() => page.getByRole('slider').getAttribute('aria-valuetext'), POLL).toBe('09:45:00');
    expect(page.url()).toContain(`date=${new Date(todayMs - DAY_MS).toISOString().slice(0, 10)}`);
    await see(page, 'Playback of 74 positions');
    expect(
      await client.get(`/v1/map/unjudged-fences?vehicleId=${ids[0]}&from=${todayMs - DAY_MS}&to=${todayMs}`),
    ).toEqual({ items: [] });
    await press(page, 'Earlier');
    await see(page, 'Choose another day.');
    await page.getByLabel('Day', { exact: true }).fill('');
    await see(page, '“Day” needs a whole date');
  });

  it('keeps a van where it was through a gap, and offers a look-back for a fence that came later', async () => {
    const { client, ids, send } = await ownerWith('gaps', ['Blue van']);
    await send(new Track(MARCH_4, ids[0]).park(600).at(7200, 3000).park(600).fixes);
    await client.post('/v1/fences', [
      { name: 'Depot', ...circleAt(place(0), 150) },
      { name: 'Elsewhere', ...circleAt(place(1500), 150) },
    ]);
    const page = await openMap(client, { viewport: { width: 360, height: 700 } });
    await goTo(page, client, `vehicles/playback?vehicleId=${ids[0]}&date=2026-03-04`);
    await page.getByRole('slider').fill('900');
    await see(page, 'No position until 10:10:00');
    await expect
      .poll(async () => (await painted(page, PALETTES.light.selected)).meanX, POLL)
      .toBeLessThan(110);

    await see(page, 'It was in Depot before that fence was drawn');
    expect(await page.getByText('No visit or breach').count()).toBe(0);
    await press(page, 'Look back at this day');
    const times = rowsOf(page, 'Visits').filter({ hasText: 'Depot' }).locator('.row-text span');
    expect(await times.textContent()).toBe('08:00:00 to 10:10:00');
    expect(
      await client.get(`/v1/map/unjudged-fences?vehicleId=${ids[0]}&from=2026-03-04&to=2026-03-05`),
    ).toEqual({ items: [] });
    await client.delete(`/v1/vehicles/${ids[0]}`);
    await see(page, 'No positions that day');
  });

  it("shows the whole of a long visit's times and length", async () => {
    const { client, ids, send } = await ownerWith('long-stay', ['Blue van']);
    await client.post('/v1/fences', { name: 'Depot', ...circleAt(place(0), 150) });
    await send(
      new Track(MARCH_4, ids[0])
        .at(0, 0)
        .at(71 * 3600 - 30, 0)
        .drive(600).fixes,
    );
    const page = await openMap(client, { viewport: { width: 320, height: 700 } });
    await goTo(page, client, `vehicles/playback?vehicleId=${ids[0]}&date=2026-03-04`);
    const visit = rowsOf(page, 'Visits');
    expect(await visit.textContent()).toBe('Depot4 Mar 2026, 08:00 to 7 Mar 2026, 07:0071 h');
    expect(
      await visit.locator('.row-text span').evaluate((times) => times.scrollWidth - times.clientWidth),
    ).toBe(0);
  });

  it('charts and downloads the driving report, pages it, and refuses a bad range', async () => {
    const names = Array.from({ length: 52 }, (_, index) => `Van ${index}`);
    const { client, ids, send } = await ownerWith('driving', names);
    const parked = ids.slice(2).map((id) => new Track(MARCH_4, id).park(600, {}, 300).fixes);
    await send(shift(ids[0], MARCH_4), shift(ids[1], MARCH_4 + 2 * DAY_MS), ...parked);
    const page = await openMap(client);
    await press(page, 'Report');
    await page.getByRole('radio', { name: 'Driving' }).check();
    await page.getByLabel('To', { exact: true }).fill('2026-03-06');
    await see(page, '“From” is after “To”');
    await page.getByLabel('From').fill('0026-03-04');
    await see(page, '“From” needs a whole date');
    expect(await page.getByRole('button', { name: 'Download CSV' }).count()).toBe(0);

    await page.getByLabel('From').fill('2026-03-04');
    await expect.poll(() => figuresOf(page), POLL).toMatch(/^Distance 9 km Trips 4 Driving 15 min/);
    expect(await rowsOf(page, 'Distance by day').allTextContents()).toEqual([
      '4 Mar: 4.5 km',
      '5 Mar: 0 km',
      '6 Mar: 4.5 km',
    ]);
    await expect.poll(() => rowsOf(page, 'Totals').count(), POLL).toBe(50);
    await press(page, 'Next');
    await expect.poll(() => rowsOf(page, 'Totals').count(), POLL).toBe(2);
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
    const lines = (await text(await download.createReadStream())).trim().split('\n');
    expect([download.suggestedFilename(), lines.length]).toEqual([
      'driving-2026-03-04-to-2026-03-06.csv',
      53,
    ]);
    expect(lines[1]).toMatch(/Van 0,.*4500,2,450\b/);
    await press(page, 'Previous');
    await press(page, 'Van 1');
    await see(page, 'Trip of 3 km');
  });

  it('says who was at a place on the map, and plays their day from then', async () => {
    const { client, ids, send } = await ownerWith('passes', ['Passer', 'Sleeper', 'Stranger']);
    const rival = await ownerWith('passes-rival', ['Rival']);
    await rival.send(new Track(MARCH_4, rival.ids[0]).park(600).fixes);
    // They end so that the map opens with the place in its middle.
    await send(
      new Track(MARCH_4, ids[0]).at(0, -900).drive(1800).fixes,
      new Track(MARCH_4 - 2 * DAY_MS, ids[1])
        .park(600)
        .at(4 * 86_400, 0)
        .drive(-900).fixes,
      new Track(MARCH_4, ids[2]).at(0, 600).park(600).fixes,
    );
    const page = await openMap(client);
    await clickMap(page, 0, 0);
    await press(page, 'Who was here?');
    await page.getByLabel('From').fill('2026-03-04');
    await page.getByLabel('To', { exact: true }).fill('2026-03-04');
    const passes = () => rowsOf(page, 'Vehicles that were here').locator('.row-text').allTextContents();
    const found = [
      expect.stringMatching(/^Passer.*08:01/),
      expect.stringMatching(/^Sleeper2 Mar 2026, 08:00 to 6 Mar .* stopped$/),
    ];
    await expect.poll(passes, POLL).toEqual(found);
    await page.reload();
    await expect.poll(passes, POLL).toEqual(found);
    await row(page, 'Passer').click();
    await expect.poll(() => page.getByRole('slider').getAttribute('aria-valuetext'), POLL).toBe('08:01:30');
  });
}
