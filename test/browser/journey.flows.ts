import { expect, it, onTestFinished } from 'vitest';
import { Client } from '../client.ts';
import { Track } from '../contract/trip-tracks.ts';
import { type Deploy, startServer } from '../harness.ts';
import { place } from '../scenario.ts';
import { POLL, press, row, see } from './browser.ts';
import { field } from './forms.ts';
import { scanCode } from './screenshots.ts';

const DAY_MS = 86_400_000;

/** Reports as Traccar Client does once it has scanned the code: the path is its server, and the query has its id. */
function phoneSetUpBy(code: URL) {
  return async (...fixes) => {
    const location = fixes.map(({ timestamp, latitude, longitude }) => ({
      timestamp: new Date(timestamp).toISOString(),
      coords: { latitude, longitude, accuracy: 5 },
    }));
    const body = JSON.stringify({ device_id: code.searchParams.get('id'), location });
    const answer = await fetch(code.origin + code.pathname, { method: 'POST', body });
    expect(await answer.json()).toMatchObject({ accepted: fixes.length });
  };
}

export function journeyFlows(deploy: Deploy, openMap) {
  it("from an empty server, gets a phone on the map, tethers it, acknowledges its breach and reads yesterday's mileage", async () => {
    const server = await startServer({ ...deploy(), FENCELINE_ADMIN_KEY: '' });
    onTestFinished(() => server.remove());
    const [key] = /fl_\S+/.exec(server.output);
    const page = await openMap(new Client(server.url, key), { path: '' });
    await field(page, 'Key').fill(key);
    await press(page, 'Open the map');

    await press(page, 'Add your first vehicle');
    await field(page, 'Name').fill('Blue car');
    await press(page, 'Add vehicle');
    await press(page, 'Connect a phone');
    await press(page, 'Make the code');
    const report = phoneSetUpBy(await scanCode(page, 'Traccar Client'));
    // The app first sends what it has kept.
    const todayMs = Math.floor(Date.now() / DAY_MS) * DAY_MS;
    await report(...new Track(todayMs - DAY_MS / 2).park(600).drive(3000).park(600).fixes);
    await see(page, 'It is on the map');

    await press(page, 'Back');
    await field(page, 'Distance (m)').fill('200');
    await press(page, 'Tether here');
    await see(page, 'Tethered within 200 m');
    await report(...[0, 1000].map((laterMs) => ({ timestamp: Date.now() + laterMs, ...place(3600) })));
    await see(page, 'Outside its tether of 200 m');

    await press(page, 'Alerts');
    await page.getByRole('radio', { name: 'Inbox' }).check();
    await row(page, 'Breached its tether').getByText('Blue car').click();
    await field(page, 'Note').fill('It was me');
    await press(page, 'Acknowledge');
    await see(page, /By First admin.*It was me/s);

    // The page's day must not turn while the test runs.
    await page.clock.setFixedTime(todayMs + DAY_MS / 2);
    await press(page, 'Vehicles');
    await row(page, 'Blue car').click();
    await press(page, 'Yesterday');
    await expect.poll(() => page.locator('.figures:visible').innerText(), POLL).toMatch(/^Distance\s+3 km/);
  });
}
